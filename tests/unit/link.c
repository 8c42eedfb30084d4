#include "base/link.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

#include <sys/param.h>

static uint8_t body[LINK_DATA_MAX + 1];

static struct link_event random_event(struct random *random)
{
	struct link_event event = {.body = body};
	event.sequence = random_next(random);
	event.kind = (uint8_t)random_next(random);
	event.time_ms = (int64_t)random_next(random);
	event.length = random_below(random, 300);
	return event;
}

Test(link, events_survive_any_splitting)
{
	struct random splits = {1};
	struct random written = {2};
	struct random expected = written;
	random_fill(&splits, body, sizeof body);
	auto_buf struct buf wire = {0};
	for (uint32_t channel = 0; channel < 2000; channel++) {
		struct link_event event = random_event(&written);
		link_append_event(&wire, channel, &event);
	}
	size_t arrived = 0;
	for (uint32_t channel = 0; channel < 2000; channel++) {
		struct error err;
		struct link_frame frame;
		while (link_parse(wire.data, arrived, LINK_GUEST_PAYLOAD_MAX, &frame, &err) == 0) {
			require(arrived < wire.length);
			arrived += 1 + random_below(&splits, MIN(wire.length - arrived, 40));
		}
		struct link_event event;
		struct link_event sent = random_event(&expected);
		require(frame.type == LINK_EVENT && frame.channel == channel);
		require(LINK_HEADER_SIZE + frame.length <= arrived);
		require(link_parse_event(&frame, &event, &err) == 0);
		require(event.sequence == sent.sequence && event.kind == sent.kind &&
			event.time_ms == sent.time_ms);
		require(event.length == sent.length && memcmp(event.body, body, sent.length) == 0);
		buf_consume(&wire, LINK_HEADER_SIZE + frame.length);
		arrived -= LINK_HEADER_SIZE + frame.length;
	}
	assert_number(wire.length, 0);
}

/* Old guests meet new servers, so these bytes may never change. */
Test(link, the_layout_is_fixed)
{
	auto_buf struct buf wire = {0};
	link_append_event(&wire, 7,
			  &(struct link_event){.sequence = 2,
					       .kind = EVENT_STDOUT,
					       .time_ms = 3,
					       .body = (const uint8_t *)"x",
					       .length = 1});
	assert_bytes(&wire, "\0\0\0\x12\x23\0\0\0\7\0\0\0\0\0\0\0\2\1\0\0\0\0\0\0\0\3x", 27);
}

Test(link, a_long_frame_is_refused_from_its_header)
{
	auto_buf struct buf wire = {0};
	struct error err;
	struct link_frame frame;
	link_append_header(&wire, LINK_DATA, 1, 101);
	assert_number(link_parse(wire.data, wire.length, 101, &frame, &err), 0);
	assert_number(link_parse(wire.data, wire.length, 100, &frame, &err), -1);
}

Test(link, an_event_has_a_header_and_a_bounded_body)
{
	static uint8_t payload[LINK_EVENT_HEADER_SIZE + LINK_DATA_MAX + 1];
	const size_t lengths[] = {LINK_EVENT_HEADER_SIZE - 1, LINK_EVENT_HEADER_SIZE,
				  sizeof payload - 1, sizeof payload};
	const int outcomes[] = {-1, 0, 0, -1};
	for (size_t i = 0; i < COUNT(lengths); i++) {
		struct error err;
		struct link_event event;
		struct link_frame frame = {.payload = payload, .length = lengths[i]};
		assert_number(link_parse_event(&frame, &event, &err), outcomes[i]);
	}
}
