/* The link's framing. Whatever is read can be written back to the same bytes. */
#include "base/link.h"
#include "tests/fuzz/fuzz.h"

static void write_back(const struct link_frame *frame, struct buf *out)
{
	struct link_event event;
	struct error err;
	if (frame->type == LINK_EVENT && link_parse_event(frame, &event, &err) == 0)
		link_append_event(out, frame->channel, &event);
	else
		link_append(out, frame->type, frame->channel, frame->payload, frame->length);
}

static void read_frames(struct pieces *pieces, struct buf *seen, const void *context)
{
	auto_buf struct buf input = {0};
	struct input piece;
	struct link_frame frame;
	struct error err;
	int found = 0;
	while (found == 0 && pieces_next(pieces, &piece)) {
		buf_append(&input, piece.data, piece.length);
		while ((found = link_parse(input.data, input.length, KIB, &frame, &err)) > 0) {
			CHECK(frame.length <= KIB &&
			      LINK_HEADER_SIZE + frame.length <= input.length);
			write_back(&frame, seen);
			buf_consume(&input, LINK_HEADER_SIZE + frame.length);
		}
	}
}

static void run(struct input input)
{
	auto_buf struct buf written = read_any_split(input, read_frames, NULL);
	input.length = MIN(input.length, written.length);
	CHECK(inputs_equal(input, input_of(&written)));
}

static const struct input seeds[] = {
	SEED("\0\0\0\2\x20\0\0\0\0{}\0\0\0\0\x22\0\0\0\0"),
	SEED("\0\0\0\x13\x23\0\0\0\1\0\0\0\0\0\0\0\1\1\0\0\1\x90\0\0\0\0hi"),
	{0},
};

FUZZ_TARGET(link_frames, .run = run, .short_run = 3000, .seeds = seeds)
