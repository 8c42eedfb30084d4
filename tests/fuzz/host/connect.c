/* The frames of a Connect stream. Each message is echoed, and the reply is frames again. */
#include "server/e2b/frames.h"
#include "server/flags.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/host/fake_request.h"

#define FLAG_END 2

int errand_charge_input(struct errand *errand, struct error *err)
{
	return 0;
}

void errand_want_input(struct errand *errand)
{
	CHECK(!errand->input_ended);
}

void errand_fail(struct errand *errand, const struct error *err)
{
	frames_end(errand, json_from_error(err));
}

void errand_refuse(struct errand *errand, enum error_code code, const char *format, ...)
{
	frames_end(errand, json_string(error_name(code)));
}

void errand_free(struct errand *errand)
{
	buf_free(&errand->input);
	json_decref(errand->message);
}

static void echo(struct errand *errand, json_t *message)
{
	if (message == NULL) {
		frames_end(errand, NULL);
		return;
	}
	frames_send(errand, json_incref(message));
	frames_read(errand, echo);
}

static void read_request(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct http_request request = {.reply = seen};
	struct errand errand = {.request = &request};
	frames_read(&errand, echo);
	for (struct input piece; !request.has_ended && pieces_next(pieces, &piece);) {
		buf_append(&errand.input, piece.data, piece.length);
		errand.events.input(&errand);
	}
	errand.input_ended = true;
	if (!request.has_ended)
		errand.events.input(&errand);
	CHECK(request.has_ended);
}

static void run(struct input input)
{
	flags = (struct flags){.json_depth_max = 8, .json_values_max = 32};
	auto_buf struct buf reply = read_any_split(input, read_request, NULL);
	for (uint8_t flag = 0; flag != FLAG_END;) {
		CHECK(reply.length >= 5 && reply.length - 5 >= load_u32(reply.data + 1));
		size_t length = load_u32(reply.data + 1);
		struct error err;
		auto_json json_t *message =
			json_parse(reply.data + 5, length, flags.json_depth_max, &err);
		CHECK(message != NULL);
		flag = reply.data[0];
		buf_consume(&reply, 5 + length);
	}
	CHECK(reply.length == 0);
}

static const struct input seeds[] = {
	SEED("\0\0\0\0\x13{\"start\":{\"pid\":1}}\0\0\0\0\2{}\0\0\0\0\5[1,2]"),
	{0},
};

FUZZ_TARGET(connect, .run = run, .short_run = 2000, .seeds = seeds, .words = "[[[[ ,1,1,1,1")
