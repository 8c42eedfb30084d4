#include "base/net/websocket_frame.h"

#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define FINAL 0x80
#define RESERVED 0x70
#define MASKED 0x80
#define SHORT_LENGTH_MAX 125
#define LENGTH_IN_2_BYTES 126
#define LENGTH_IN_8_BYTES 127

static void append_masked(struct buf *out, const uint8_t *payload, size_t length)
{
	uint8_t key[8];
	if (getentropy(key, 4) < 0)
		abort();
	buf_append(out, key, 4);
	memcpy(key + 4, key, 4);
	uint64_t wide_key;
	memcpy(&wide_key, key, sizeof key);

	uint8_t *masked = buf_reserve(out, length);
	size_t i = 0;
	for (uint64_t word; i + sizeof word <= length; i += sizeof word) {
		memcpy(&word, payload + i, sizeof word);
		word ^= wide_key;
		memcpy(masked + i, &word, sizeof word);
	}
	for (; i < length; i++)
		masked[i] = payload[i] ^ key[i % 4];
	out->length += length;
}

void websocket_frame_write(struct buf *out, enum websocket_opcode opcode, const uint8_t *payload,
			   size_t length)
{
	buf_append_u8(out, FINAL | opcode);
	if (length <= SHORT_LENGTH_MAX) {
		buf_append_u8(out, MASKED | (uint8_t)length);
	} else if (length <= UINT16_MAX) {
		buf_append_u8(out, MASKED | LENGTH_IN_2_BYTES);
		buf_append_u8(out, (uint8_t)(length >> 8));
		buf_append_u8(out, (uint8_t)length);
	} else {
		buf_append_u8(out, MASKED | LENGTH_IN_8_BYTES);
		buf_append_u64(out, length);
	}
	append_masked(out, payload, length);
}

static bool is_well_formed(const uint8_t *header)
{
	int opcode = header[0] & 0x0f;
	if ((header[0] & RESERVED) || (header[1] & MASKED))
		return false;
	if (opcode >= OPCODE_CLOSE && opcode <= OPCODE_PONG)
		return (header[0] & FINAL) && header[1] <= SHORT_LENGTH_MAX;
	return opcode <= OPCODE_BINARY;
}

int websocket_frame_read(const struct buf *input, size_t length_max, struct websocket_frame *frame,
			 struct error *err)
{
	const uint8_t *header = input->data;
	if (input->length < 2)
		return 0;
	if (!is_well_formed(header))
		return fail(err, E_INTERNAL, "the server sent a malformed WebSocket frame");
	uint64_t length = header[1];
	size_t header_size = length == LENGTH_IN_8_BYTES ? 10 : length == LENGTH_IN_2_BYTES ? 4 : 2;
	if (input->length < header_size)
		return 0;
	if (length == LENGTH_IN_8_BYTES)
		length = load_u64(header + 2);
	else if (length == LENGTH_IN_2_BYTES)
		length = (uint64_t)header[2] << 8 | header[3];
	if (length > length_max && length > SHORT_LENGTH_MAX)
		return fail(err, E_TOO_LARGE, "the server sent too long a WebSocket message");
	*frame = (struct websocket_frame){.opcode = header[0] & 0x0f,
					  .is_final = header[0] & FINAL,
					  .payload = header + header_size,
					  .length = length,
					  .size = header_size + length};
	return input->length >= frame->size;
}
