#include "guest/processes/input.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define PENDING_MAX (256 * KIB)

/* One `input` call. */
struct delivery {
	struct input *input;
	struct call *call;
	struct writers *writers; /* NULL if it is not counted under any name */
	const char *name;
	bool is_placed;    /* otherwise it appends, wherever its writer has got to */
	uint64_t position; /* of the body's next byte */
	bool is_whole;     /* the server has all of its body, so the rest is sure to come */
	bool closes;
	bool in_line;
	TAILQ_ENTRY(delivery) entry;
	TAILQ_ENTRY(delivery) line_entry;
};

static void stop_taking(struct input *input, const char *reason)
{
	if (input->closed_because == NULL)
		input->closed_because = reason;
}

static void write_pending(struct input *input)
{
	if (input->pending.length > 0) {
		ssize_t written = input->terminal != NULL
					  ? terminal_type(input->terminal, input->pending.data,
							  input->pending.length)
					  : write(input->watch.fd, input->pending.data,
						  input->pending.length);
		if (written >= 0) {
			buf_consume(&input->pending, (size_t)written);
		} else if (errno != EAGAIN) {
			stop_taking(input, "the process has closed it");
			buf_free(&input->pending);
		}
	}
	if (input->pending.length == 0)
		buf_free(&input->pending);
	if (input->pending.length == 0 && input->closed_because != NULL)
		watch_close(&input->watch);
	else
		watch_set(&input->watch, input->pending.length > 0 ? EPOLLOUT : 0);
}

static void set_in_line(struct delivery *delivery, bool in_line)
{
	if (in_line && !delivery->in_line)
		TAILQ_INSERT_TAIL(&delivery->input->line, delivery, line_entry);
	if (!in_line && delivery->in_line)
		TAILQ_REMOVE(&delivery->input->line, delivery, line_entry);
	delivery->in_line = in_line;
}

static uint64_t expected_offset(const struct delivery *delivery)
{
	if (delivery->writers == NULL)
		return delivery->position;
	return writers_offset(delivery->writers, delivery->name);
}

static void skip_what_was_taken(struct delivery *delivery)
{
	uint64_t expected = expected_offset(delivery);
	if (!delivery->is_placed)
		delivery->position = expected;
	if (delivery->position < expected) {
		size_t length =
			(size_t)MIN(expected - delivery->position, delivery->call->body.length);
		call_consume(delivery->call, length);
		delivery->position += length;
	}
}

static void take(struct input *input, const uint8_t *data, size_t length)
{
	buf_append(&input->pending, data, length);
	if (input->terminal != NULL && length > 0)
		input->is_line_open = terminal_leaves_line_open(input->terminal, data[length - 1]);
}

static void take_what_fits(struct delivery *delivery)
{
	struct buf *pending = &delivery->input->pending;
	struct buf *body = &delivery->call->body;
	if (body->length == 0 || pending->length >= PENDING_MAX)
		return;
	size_t length = MIN(body->length, PENDING_MAX - pending->length);
	take(delivery->input, body->data, length);
	call_consume(delivery->call, length);
	delivery->position += length;
	if (delivery->writers != NULL) {
		struct writer *writer = writers_use(delivery->writers, delivery->name);
		writer->offset = delivery->position;
		writer->typed_eof = false;
	}
}

/* A terminal stays open, so a repeated close must not type a second end of input. */
static void type_eof(struct delivery *delivery)
{
	if (delivery->writers != NULL) {
		struct writer *writer = writers_use(delivery->writers, delivery->name);
		if (delivery->is_placed &&
		    (writer->typed_eof || delivery->position < writer->offset))
			return;
		writer->typed_eof = true;
	}
	struct input *input = delivery->input;
	terminal_append_eof(input->terminal, input->is_line_open, &input->pending);
	input->is_line_open = false;
}

static void complete(struct delivery *delivery)
{
	struct input *input = delivery->input;
	if (delivery->closes && input->terminal == NULL)
		stop_taking(input, "a writer has closed it");
	else if (delivery->closes && input->closed_because == NULL)
		type_eof(delivery);
	json_int_t offset = (json_int_t)expected_offset(delivery);
	if (delivery->name != NULL && delivery->name == delivery->call->key)
		writers_remove(&input->keys, delivery->name);
	call_succeed(delivery->call, json_pack("{s:I}", "offset", offset));
}

static int check_acceptable(const struct delivery *delivery, struct error *err)
{
	uint64_t expected = expected_offset(delivery);
	if (delivery->position > expected)
		return fail_at(err, E_CONFLICT, expected,
			       "offset %" PRIu64 " leaves a hole in the input: send from %" PRIu64,
			       delivery->position, expected);
	const char *reason = delivery->input->closed_because;
	if (reason != NULL && delivery->call->body.length > 0)
		return fail(err, E_CONFLICT, "the input is closed: %s", reason);
	return 0;
}

/* Goes as far as it can, which may end the call. Returns false if it is left waiting in line. */
static bool advance(struct delivery *delivery)
{
	struct call *call = delivery->call;
	skip_what_was_taken(delivery);
	/* Bytes and closes keep their order of arrival. A question need not wait. */
	struct delivery *first = TAILQ_FIRST(&delivery->input->line);
	bool has_effect = call->body.length > 0 || (call->body_ended && delivery->closes);
	if (has_effect && first != NULL && first != delivery) {
		set_in_line(delivery, true);
		return false;
	}
	struct error err;
	if ((has_effect || call->body_ended) && check_acceptable(delivery, &err) < 0) {
		call_fail(call, &err);
		return true;
	}
	take_what_fits(delivery);
	set_in_line(delivery, call->body.length > 0 || (delivery->is_whole && !call->body_ended));
	if (delivery->in_line)
		return false;
	if (call->body_ended)
		complete(delivery);
	return true;
}

static void serve_line(struct input *input)
{
	bool moving = true;
	while (moving && !TAILQ_EMPTY(&input->line))
		moving = advance(TAILQ_FIRST(&input->line));
}

static void pump(struct input *input)
{
	do {
		serve_line(input);
		write_pending(input);
	} while (input->pending.length == 0 && !TAILQ_EMPTY(&input->line) &&
		 TAILQ_FIRST(&input->line)->call->body.length > 0);
}

static void input_ready(struct watch *watch)
{
	pump(container_of(watch, struct input, watch));
}

static void delivery_progress(struct call *call)
{
	struct delivery *delivery = call->state;
	struct input *input = delivery->input;
	advance(delivery);
	pump(input);
}

static void delivery_release(struct call *call)
{
	struct delivery *delivery = call->state;
	/* Those behind a cancelled call may have nothing else to wake them. */
	if (delivery->in_line && TAILQ_NEXT(delivery, line_entry) != NULL)
		watch_set(&delivery->input->watch, EPOLLOUT);
	set_in_line(delivery, false);
	TAILQ_REMOVE(&delivery->input->deliveries, delivery, entry);
	free(delivery);
}

int input_deliver(struct input *input, struct call *call, struct error *err)
{
	static const struct call_handler handler = {.progress = delivery_progress,
						    .release = delivery_release};
	const char *name = json_get_text(call->args, "writer", NULL);
	int64_t offset = json_get_int(call->args, "offset", -1);
	if (name != NULL && strlen(name) > WRITER_NAME_MAX)
		return fail(err, E_INVALID, "a writer's name has at most %d bytes",
			    WRITER_NAME_MAX);
	if (name == NULL && offset >= 0)
		return fail(err, E_INVALID,
			    "offsets count per writer: name one, or give no offset");

	struct delivery *delivery = mem_alloc(sizeof *delivery);
	delivery->input = input;
	delivery->call = call;
	delivery->closes = json_get_bool(call->args, "close");
	delivery->is_whole = json_get_bool(call->args, "whole");
	if (name != NULL) {
		delivery->writers =
			json_get_bool(call->args, "one_off") ? &input->keys : &input->writers;
		delivery->name = name;
		delivery->is_placed = offset >= 0;
		delivery->position = (uint64_t)MAX(offset, 0);
	} else if (call->key != NULL) {
		delivery->writers = &input->keys;
		delivery->name = call->key;
		delivery->is_placed = true;
	}
	TAILQ_INSERT_TAIL(&input->deliveries, delivery, entry);
	call_continue(call, &handler, delivery);
	return 0;
}

void input_init(struct input *input)
{
	*input = (struct input){
		.watch = {.fd = -1, .ready = input_ready},
		.closed_because = INPUT_NOT_REQUESTED,
	};
	writers_init(&input->writers);
	writers_init(&input->keys);
	TAILQ_INIT(&input->deliveries);
	TAILQ_INIT(&input->line);
}

/* Another try may have delivered the rest, which the server's journal can tell. */
static void cut_off(struct delivery *delivery)
{
	struct error err;
	if (delivery->is_placed)
		fail(&err, E_UNAVAILABLE,
		     "the process exited meanwhile: send this again, to learn if it was taken");
	else
		fail(&err, E_CONFLICT, "the process has exited, so it takes no more input");
	call_fail(delivery->call, &err);
}

void input_free(struct input *input)
{
	while (!TAILQ_EMPTY(&input->deliveries))
		cut_off(TAILQ_FIRST(&input->deliveries));
	watch_close(&input->watch);
	buf_free(&input->pending);
	writers_free(&input->writers);
	writers_free(&input->keys);
}

json_t *input_describe_writers(const struct input *input)
{
	json_t *offsets = json_object();
	writers_describe(&input->keys, offsets);
	writers_describe(&input->writers, offsets);
	if (json_object_size(offsets) > 0)
		return offsets;
	json_decref(offsets);
	return NULL;
}

void input_open(struct input *input, int fd, const struct terminal *terminal, const void *first,
		size_t length)
{
	input->watch.fd = fd;
	input->terminal = terminal;
	input->closed_because = NULL;
	take(input, first, length);
	write_pending(input);
}

void input_close(struct input *input, const char *reason)
{
	stop_taking(input, reason);
	/* Nothing would tell us that a terminal's last reader has gone. */
	if (input->terminal != NULL)
		buf_free(&input->pending);
	pump(input);
}
