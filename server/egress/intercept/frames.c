#include "server/egress/intercept/frames.h"

#include "base/net/websocket_frame.h"

#include <sys/param.h>

#define FINAL 0x80
#define EXTENSIONS 0x70
#define OPCODE 0x0f
#define MASKED 0x80
#define TWO_BYTES 126
#define EIGHT_BYTES 127

static void write_frame(struct buf *out, uint8_t first_byte, const uint8_t *data, size_t length)
{
	buf_append_u8(out, first_byte);
	if (length < TWO_BYTES) {
		buf_append_u8(out, (uint8_t)length);
	} else if (length <= UINT16_MAX) {
		buf_append(out, (uint8_t[]){TWO_BYTES, (uint8_t)(length >> 8), (uint8_t)length}, 3);
	} else {
		buf_append_u8(out, EIGHT_BYTES);
		buf_append_u64(out, length);
	}
	buf_append(out, data, length);
}

/* Whatever is safe to show leaves as a fragment of its own. */
static void pass_payload(struct frames *frames, struct redactor *redactor, struct buf *input,
			 struct buf *out)
{
	size_t length = MIN(frames->left, input->length);
	auto_buf struct buf safe = {0};
	redactor_pass(redactor, input->data, length, &safe);
	buf_consume(input, length);
	frames->left -= length;
	bool ends = frames->left == 0 && frames->is_final;
	if (ends)
		redactor_end(redactor, &safe);
	if (safe.length == 0 && !ends)
		return;
	write_frame(out, (uint8_t)(frames->opcode | (ends ? FINAL : 0)), safe.data, safe.length);
	frames->opcode = OPCODE_CONTINUATION;
}

/* Returns 1, or 0 if more is needed. A control frame is short, and is passed whole. */
static int begin_frame(struct frames *frames, struct redactor *redactor, struct buf *input,
		       struct buf *out)
{
	uint8_t *bytes = input->data;
	if (input->length < 2)
		return 0;
	uint8_t opcode = bytes[0] & OPCODE;
	bool is_control = opcode >= OPCODE_CLOSE;
	if ((bytes[0] & EXTENSIONS) || (bytes[1] & MASKED) || (is_control && bytes[1] >= TWO_BYTES))
		return -1;
	size_t size = 2 + (is_control                ? bytes[1]
			   : bytes[1] == TWO_BYTES   ? 2
			   : bytes[1] == EIGHT_BYTES ? 8
						     : 0);
	if (input->length < size)
		return 0;
	if (is_control) {
		redactor_mask(redactor, bytes + 2, size - 2);
		buf_append(out, bytes, size);
		buf_consume(input, size);
		return 1;
	}
	frames->left = bytes[1] == EIGHT_BYTES ? load_u64(bytes + 2)
		       : bytes[1] == TWO_BYTES ? (uint64_t)(bytes[2] << 8 | bytes[3])
					       : bytes[1];
	frames->is_final = bytes[0] & FINAL;
	if (opcode != OPCODE_CONTINUATION)
		frames->opcode = opcode;
	buf_consume(input, size);
	pass_payload(frames, redactor, input, out);
	return 1;
}

int frames_pass(struct frames *frames, struct redactor *redactor, struct buf *input,
		struct buf *out)
{
	int status = 1;
	while (status > 0 && input->length > 0)
		if (frames->left > 0)
			pass_payload(frames, redactor, input, out);
		else
			status = begin_frame(frames, redactor, input, out);
	return MIN(status, 0);
}
