/* What the proxy does to the replies of a host that has got a secret. */
#include "base/net/websocket_frame.h"
#include "server/egress/intercept/frames.h"
#include "server/egress/intercept/range.h"
#include "tests/fuzz/fuzz.h"

static void read_body(struct pieces *pieces, struct buf *seen, const void *redactor)
{
	struct redactor *own = (struct redactor *)redactor;
	for (struct input piece; pieces_next(pieces, &piece);) {
		redactor_pass(own, piece.data, piece.length, seen);
		CHECK(own->seen.length <= own->longest);
	}
	redactor_end(own, seen);
}

static void check_masked(const struct redactor *redactor, struct input bytes)
{
	for (size_t i = 0; i < redactor->count; i++) {
		const char *form = redactor->forms[i];
		CHECK(strchr(form, '*') || !memmem(bytes.data, bytes.length, form, strlen(form)));
	}
}

/* The first line is the secret, and the rest a body. */
static void run_redactor(struct input input)
{
	auto_free char *secret = take_text(&input);
	struct redactor redactor = {0};
	secret[strnlen(secret, 64)] = '\0';
	redactor_add(&redactor, secret);
	auto_buf struct buf masked = read_any_split(input, read_body, &redactor);
	CHECK(masked.length == input.length);
	check_masked(&redactor, input_of(&masked));
	redactor_free(&redactor);
}

/* Notes the messages that a client would get. How they are cut into frames may differ. */
static void read_frames(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct redactor *redactor = (struct redactor *)context;
	struct frames frames = {0};
	auto_buf struct buf input = {0};
	auto_buf struct buf out = {0};
	int status = 0;
	for (struct input piece; status == 0 && pieces_next(pieces, &piece);) {
		buf_append(&input, piece.data, piece.length);
		status = frames_pass(&frames, redactor, &input, &out);
	}
	auto_buf struct buf message = {0};
	struct websocket_frame frame;
	struct error err;
	int found;
	while ((found = websocket_frame_read(&out, MIB, &frame, &err)) > 0) {
		bool is_control = frame.opcode >= OPCODE_CLOSE;
		if (!is_control)
			buf_append(&message, frame.payload, frame.length);
		struct input bytes = is_control ? (struct input){frame.payload, frame.length}
						: input_of(&message);
		check_masked(redactor, bytes);
		if (frame.is_final)
			buf_append(seen, bytes.data, bytes.length);
		if (frame.is_final && !is_control)
			message.length = 0;
		buf_consume(&out, frame.size);
	}
	/* An unknown opcode is passed on, for the client to refuse. */
	CHECK(found < 0 || out.length == 0);
	redactor_end(redactor, &out);
}

static void run_frames(struct input input)
{
	static struct redactor redactor;
	if (redactor.count == 0)
		redactor_add(&redactor, "Bearer secret1");
	check_any_split(input, read_frames, &redactor);
}

/* The lines are the client's Range and the host's Content-Range. */
static void run_range(struct input input)
{
	auto_free char *asked = take_text(&input);
	auto_free char *answered = take_text(&input);
	struct range range = {0};
	auto_buf struct buf header = {0};
	range_widen(&range, asked, 8, &header);
	if (!range.asked || range_narrow(&range, answered, &header) != 206)
		return;

	/* Each byte tells its offset, and the client gets those that its header names. */
	uint64_t start = strtoull(answered + strlen("bytes "), NULL, 10);
	char *end;
	uint64_t first = strtoull(strstr(buf_text(&header), "bytes ") + strlen("bytes "), &end, 10);
	uint64_t last = strtoull(end + 1, NULL, 10);
	CHECK(start <= first && first <= last);
	CHECK(range.suffix > 0 ? last - first < range.suffix
			       : first >= range.first && last <= range.last);
	uint64_t next = first;
	for (uint64_t offset = start; offset < start + 64;) {
		auto_buf struct buf body = {0};
		while (body.length < 7)
			buf_append_u8(&body, (uint8_t)offset++);
		range_trim(&range, &body);
		for (size_t i = 0; i < body.length; i++)
			CHECK(next <= last && body.data[i] == (uint8_t)next++);
	}
	CHECK(next > last || next >= start + 64);
}

static const struct input redactor_seeds[] = {
	SEED("Bearer se/cr+et1\nse/cr+et1 se%2Fcr%2Bet1 se\\/cr+et1 c2UvY3IrZXQx"),
	SEED("Basic dXNlcjpwYXNzd29yZA==\nuser:password dXNlcjpwYXNzd29yZA=="),
	SEED("key=\"0123456789abcdef0\", a<b\n0123456789abcdef0"),
	{0},
};

static const struct input frame_seeds[] = {
	SEED("\1\5a sec\x89\7secret1\x80\5ret1.\x82\x7e\0\7secret1\x82\x7f\0\0\0\0\0\0\0\1s"),
	{0},
};

static const struct input range_seeds[] = {
	SEED("bytes=10-19\nbytes 2-27/100"),
	SEED("bytes=-5\nbytes 87-99/100"),
	SEED("bytes=20-\nbytes 12-15/*"),
	{0},
};

FUZZ_TARGET(redactor, .run = run_redactor, .short_run = 500, .seeds = redactor_seeds)
FUZZ_TARGET(redacted_frames, .run = run_frames, .short_run = 2000, .seeds = frame_seeds,
	    .words = "secret1 c2VjcmV0M")
FUZZ_TARGET(redacted_range, .run = run_range, .short_run = 3000, .seeds = range_seeds,
	    .words = "999999999999999999")
