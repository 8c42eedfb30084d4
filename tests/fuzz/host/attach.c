/* What a client sends on an attached WebSocket. Each line is a message or a call's end. The input
 * that reaches the process has no hole and no repeat, and no more is acknowledged than was taken.
 */
#include "server/attach/attachment.h"
#include "sessions/api.h"
#include "tests/fuzz/fuzz.h"

struct started_call {
	const struct call_events *events; /* NULL if this one is free */
	void *context;
	uint64_t end; /* of its input */
};

static struct {
	struct started_call calls[1 + ATTACH_CONTROLS_MAX]; /* the first is for input */
	uint64_t taken;
	bool is_paused;
} world;

/* Each byte of input tells its own offset. */
static uint8_t byte_at(uint64_t offset)
{
	return (uint8_t)(offset % 251);
}

struct call *attachment_call(struct attachment *attachment, const char *operation, json_t *args,
			     const struct call_events *events, void *context)
{
	struct started_call *call = world.calls;
	if (strcmp(operation, "writeInput") != 0)
		do
			CHECK(++call < world.calls + COUNT(world.calls));
		while (call->events != NULL);
	else
		CHECK(call->events == NULL &&
		      json_get_int(args, "offset", -1) == (int64_t)world.taken);
	*call = (struct started_call){events, context, world.taken};
	json_decref(args);
	return (struct call *)call;
}

bool call_write(struct call *call, const void *data, size_t length)
{
	for (size_t i = 0; i < length; i++)
		CHECK(((const uint8_t *)data)[i] == byte_at(world.calls->end++));
	return true;
}

void call_end_body(struct call *call)
{
	CHECK(call == (struct call *)world.calls);
}

static void finish_call(struct started_call *call, const struct error *err)
{
	struct started_call finished = *call;
	call->events = NULL;
	if (finished.events != NULL && call == world.calls && err == NULL)
		world.taken = finished.end;
	if (finished.events != NULL)
		finished.events->done(finished.context, &(struct outcome){.err = err});
}

/* What was sent is still delivered. */
void call_cancel(struct call *call)
{
	if (call == (struct call *)world.calls)
		world.taken = world.calls->end;
	if (call != NULL)
		((struct started_call *)call)->events = NULL;
}

void attachment_notify(struct attachment *attachment, const char *type, json_t *members)
{
	CHECK(json_get_int(members, "offset", -1) == (int64_t)world.taken);
	json_decref(members);
}

void attachment_report(struct attachment *attachment, const struct error *err)
{
	CHECK(err->code != E_NONE && (!err->has_offset || err->offset >= world.taken));
}

void websocket_pause(struct websocket *socket, bool paused)
{
	world.is_paused = paused;
}

static void send_message(struct attachment *attachment, uint8_t letter, struct input line)
{
	auto_buf struct buf message = {0};
	if (letter == 'b') {
		buf_append(&message, line.data, line.length);
		for (size_t i = ATTACH_HEADER_SIZE; i < line.length; i++)
			message.data[i] = byte_at(load_u64(line.data + 1) + i - ATTACH_HEADER_SIZE);
		line = input_of(&message);
	}
	if (!world.is_paused)
		attachment_receive(attachment, letter == 'b', line.data, line.length);
}

static void run(struct input input)
{
	struct error err;
	CHECK(api_document() != NULL || api_load(&err) == 0);
	fail(&err, E_UNAVAILABLE, "refused");
	memset(&world, 0, sizeof world);
	auto_json json_t *args = json_pack("{s:s}", "writer", "w");
	struct attachment attachment = {.args = args};
	while (input.length > 0) {
		struct input line = take_line(&input);
		uint8_t letter = take_byte(&line);
		if (letter == 'b' || letter == 't')
			send_message(&attachment, letter, line);
		else
			finish_call(&world.calls[take_byte(&line) % 16 % COUNT(world.calls)],
				    letter == 'f' ? &err : NULL);
	}
	attachment_release_input(&attachment);
	CHECK(attachment.input.length == 0 && world.taken == attachment.input_end);
	buf_free(&attachment.input);
}

#define SIGNAL "t{\"type\":\"signal\",\"signal\":\"INT\"}\n"

static const struct input seeds[] = {
	SEED("b\0\0\0\0\0\0\0\0\0abc\nb\0\0\0\0\0\0\0\0\2cde\nd0\nf0\nb\0\0\0\0\0\0\0\0\7x\n"
	     "b\0\0\0\0\0\0\0\0\0a\nt{\"type\":\"eof\"}\n"),
	SEED("b\0\0\0\0\0\0\0\0\0a\nt{\"type\":\"eof\"}\nb\0\0\0\0\0\0\0\0\1b\n"
	     "t{\"type\":\"eof\"}\nd0\n"),
	SEED("t{\"type\":\"resize\",\"rows\":24,\"cols\":80}\nd1\n" SIGNAL "f1\n"),
	SEED(SIGNAL SIGNAL SIGNAL SIGNAL SIGNAL SIGNAL SIGNAL SIGNAL SIGNAL "d3\n" SIGNAL),
	{0},
};

FUZZ_TARGET(attach, .run = run, .short_run = 2000, .seeds = seeds,
	    .words = "\"type\" \"eof\" \\u0000 null 1e3")
