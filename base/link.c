#include "base/link.h"

void link_append_header(struct buf *out, enum link_type type, uint32_t channel, size_t length)
{
	buf_append_u32(out, (uint32_t)length);
	buf_append_u8(out, (uint8_t)type);
	buf_append_u32(out, channel);
}

void link_append(struct buf *out, enum link_type type, uint32_t channel, const void *payload,
		 size_t length)
{
	link_append_header(out, type, channel, length);
	buf_append(out, payload, length);
}

void link_append_json(struct buf *out, enum link_type type, uint32_t channel, const json_t *payload)
{
	auto_buf struct buf text = {0};
	json_append(&text, payload);
	link_append(out, type, channel, text.data, text.length);
}

void link_append_event(struct buf *out, uint32_t channel, const struct link_event *event)
{
	link_append_header(out, LINK_EVENT, channel, LINK_EVENT_HEADER_SIZE + event->length);
	buf_append_u64(out, event->sequence);
	buf_append_u8(out, event->kind);
	buf_append_u64(out, (uint64_t)event->time_ms);
	buf_append(out, event->body, event->length);
}

int link_parse(const uint8_t *data, size_t length, size_t payload_max, struct link_frame *frame,
	       struct error *err)
{
	if (length < LINK_HEADER_SIZE)
		return 0;
	*frame = (struct link_frame){
		.length = load_u32(data),
		.type = data[4],
		.channel = load_u32(data + 5),
		.payload = data + LINK_HEADER_SIZE,
	};
	if (frame->length > payload_max)
		return fail(err, E_INVALID, "a frame of %zu bytes is over the limit of %zu",
			    frame->length, payload_max);
	return length - LINK_HEADER_SIZE >= frame->length;
}

int link_parse_event(const struct link_frame *frame, struct link_event *event, struct error *err)
{
	if (frame->length < LINK_EVENT_HEADER_SIZE)
		return fail(err, E_INVALID, "an event is shorter than its header");
	*event = (struct link_event){
		.sequence = load_u64(frame->payload),
		.kind = frame->payload[8],
		.time_ms = (int64_t)load_u64(frame->payload + 9),
		.body = frame->payload + LINK_EVENT_HEADER_SIZE,
		.length = frame->length - LINK_EVENT_HEADER_SIZE,
	};
	if (event->length > LINK_DATA_MAX)
		return fail(err, E_INVALID, "an event of %zu bytes is too long", event->length);
	return 0;
}
