#include "backends/kubernetes/channels.h"

#include <sys/param.h>

#define COMPLAINT_BYTES_MAX 300

void channels_take(struct channels *channels, const struct websocket_frame *frame)
{
	const uint8_t *data = frame->payload;
	size_t length = frame->length;
	if (frame->opcode != OPCODE_CONTINUATION)
		channels->current = CHANNEL_NONE;
	if (channels->current == CHANNEL_NONE && length > 0) {
		channels->current = *data++;
		length--;
	}
	if (length == 0)
		return;
	channels->heard = true;
	if (channels->current == CHANNEL_OUTPUT)
		buf_append(&channels->output, data, length);
	else if (channels->current == CHANNEL_BEATS && data[0] == '\0')
		channels->reached = true;
	else
		buf_append(&channels->complaint, data,
			   MIN(length, COMPLAINT_BYTES_MAX - channels->complaint.length));
}

void channels_free(struct channels *channels)
{
	buf_free(&channels->output);
	buf_free(&channels->complaint);
}
