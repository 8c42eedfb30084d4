/* Frames that sandbard never sends, but something in between may. */
#include "base/net/websocket_frame.h"
#include "tests/support/scratch.h"

static int read_frame(const char *bytes, size_t length, struct websocket_frame *frame)
{
	struct error err;
	struct buf input = {.data = (uint8_t *)bytes, .length = length};
	return websocket_frame_read(&input, 1000, frame, &err);
}

Test(websocket_frame, is_read_only_once_it_is_whole)
{
	const char *bytes = text("\x02\x7e\x01\x02%s", text_repeat("x", 0x102));
	struct websocket_frame frame;
	for (size_t length = 0; length < strlen(bytes); length++)
		assert_number(read_frame(bytes, length, &frame), 0);
	assert_number(read_frame(bytes, strlen(bytes), &frame), 1);
	require(frame.opcode == OPCODE_BINARY && !frame.is_final && frame.length == 0x102 &&
		frame.payload == (const uint8_t *)bytes + 4);
}

Test(websocket_frame, is_refused_if_malformed_or_too_long)
{
	const char headers[][10] = {
		"\xc1\x01",                             /* a reserved bit */
		"\x83\x01",                             /* a reserved opcode */
		"\x81\x81",                             /* masked */
		"\x09\x01",                             /* a ping in fragments */
		"\x89\x7e",                             /* a long ping */
		"\x82\x7e\x03\xe9",                     /* one byte over the limit */
		"\x82\x7f\xff\xff\xff\xff\xff\xff\xff", /* nearly 2^64 bytes */
	};
	struct websocket_frame frame;
	for (size_t i = 0; i < COUNT(headers); i++)
		require(read_frame(headers[i], sizeof headers[i], &frame) == -1, "header %zu", i);
}
