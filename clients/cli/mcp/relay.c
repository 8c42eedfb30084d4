#include "clients/cli/mcp/relay.h"

#include "base/net/loop.h"
#include "clients/cli/console.h"
#include "clients/cli/mcp/lines.h"
#include "clients/cli/mcp/messages.h"
#include "clients/cli/wait.h"

#include <sys/queue.h>

/* Each has a connection. More wait their turn, so that a cancellation behind them is still read. */
#define UNDER_WAY_MAX 128
#define PENDING_MAX 1024
#define PENDING_BYTES_MAX (16 * MIB)
/* For the answers that are due when the input ends. The SDKs send SIGTERM after 2 s. */
#define PARTING_MS 1500
/* A call that waits for the sandbox hears from us this often, and gives up before a harness would.
 */
#define REMINDER_MS 5000
#define REMINDERS_MAX 6

struct pending {
	struct relay *relay;
	json_t *message;
	struct buf body;
	struct delivery *delivery; /* NULL until it has its turn */
	int64_t reminders;
	TAILQ_ENTRY(pending) entry;
};

struct relay {
	struct destination *destination;
	struct lines lines;
	TAILQ_HEAD(, pending) pending;
	size_t pending_count;
	size_t pending_bytes;
	size_t under_way;
	struct timer *parting;
	struct timer *reminder;
	bool has_parted;
};

static void drop(void *context)
{
	struct pending *pending = context;
	struct relay *relay = pending->relay;
	TAILQ_REMOVE(&relay->pending, pending, entry);
	relay->pending_count--;
	relay->pending_bytes -= pending->body.length;
	relay->under_way -= pending->delivery != NULL;
	delivery_free(pending->delivery);
	json_decref(pending->message);
	buf_free(&pending->body);
	free(pending);
	wait_wake();
}

static void enqueue(struct relay *relay, struct line *line)
{
	struct pending *pending = mem_alloc(sizeof *pending);
	*pending = (struct pending){.relay = relay,
				    .message = json_incref(line->message),
				    .body = buf_take(&line->text)};
	TAILQ_INSERT_TAIL(&relay->pending, pending, entry);
	relay->pending_count++;
	relay->pending_bytes += pending->body.length;
}

static bool needs_sandbox(const struct pending *pending)
{
	return pending->delivery == NULL &&
	       (json_is_array(pending->message) || message_is(pending->message, "tools/call"));
}

static void remind(void *context)
{
	struct relay *relay = context;
	for (struct pending *pending = TAILQ_FIRST(&relay->pending), *next; pending != NULL;
	     pending = next) {
		next = TAILQ_NEXT(pending, entry);
		if (!needs_sandbox(pending) ||
		    relay->destination->preparation->readiness != PREPARING)
			continue;
		if (++pending->reminders < REMINDERS_MAX) {
			say_progress(pending->message, pending->reminders, "Preparing the sandbox");
			continue;
		}
		say_failure(pending->message,
			    "the project is still being copied into the sandbox, or "
			    "the server is away. Nothing was done: repeat this call.");
		drop(pending);
	}
	wait_wake();
}

/* Returns whether the message must wait for the sandbox, or was refused for the lack of it. */
static bool hold(struct relay *relay, struct pending *pending)
{
	struct preparation *preparation = relay->destination->preparation;
	if (preparation == NULL || preparation->readiness == PREPARED || !needs_sandbox(pending))
		return false;
	if (preparation->readiness == UNPREPARED)
		preparation_start(preparation);
	if (preparation->readiness == PREPARATION_FAILED) {
		say_failure(pending->message, preparation->err.message);
		drop(pending);
	} else if (!timer_is_running(relay->reminder)) {
		timer_start(relay->reminder, REMINDER_MS);
	}
	return true;
}

static void start_deliveries(struct relay *relay)
{
	for (struct pending *pending = TAILQ_FIRST(&relay->pending), *next;
	     pending != NULL && relay->under_way < UNDER_WAY_MAX && !console_is_full();
	     pending = next) {
		next = TAILQ_NEXT(pending, entry);
		if (pending->delivery != NULL || hold(relay, pending))
			continue;
		pending->delivery =
			delivery_start(relay->destination, pending->message, &pending->body,
				       pending->reminders, drop, pending);
		if (pending->delivery != NULL)
			relay->under_way++;
		else
			drop(pending);
	}
	/* Those who waited have been told, and the next call tries again. */
	struct preparation *preparation = relay->destination->preparation;
	if (preparation != NULL && preparation->readiness == PREPARATION_FAILED)
		preparation->readiness = UNPREPARED;
}

static bool batch_has(const json_t *batch, const json_t *id)
{
	size_t index;
	const json_t *request;
	json_array_foreach (batch, index, request)
		if (json_equal(message_id(request), id))
			return true;
	return false;
}

/* Hanging up cancels a lone request. For one of a batch, the server must be told. */
static void cancel(struct relay *relay, struct line *line)
{
	const json_t *id = message_param(line->message, "requestId");
	struct pending *pending;
	TAILQ_FOREACH (pending, &relay->pending, entry)
		if (json_equal(message_id(pending->message), id) || batch_has(pending->message, id))
			break;
	if (pending == NULL || message_is(pending->message, "initialize"))
		return;
	if (json_is_array(pending->message))
		enqueue(relay, line);
	else
		drop(pending);
}

static bool is_notification(const json_t *message)
{
	return json_is_string(json_object_get(message, "method")) &&
	       json_object_get(message, "id") == NULL;
}

/* It asks whether we are alive, which we are even while the server is away. */
static bool is_ping(const json_t *message)
{
	return message_is(message, "ping") && message_id(message) != NULL &&
	       message_revision(message) == NULL;
}

static void take_line(struct relay *relay, struct line *line)
{
	if (line->message == NULL)
		say_error(line->id,
			  line->err.code == E_INVALID ? RPC_PARSE_ERROR : RPC_INVALID_REQUEST,
			  line->err.message);
	else if (is_ping(line->message))
		say_result(line->message, json_object());
	else if (!is_notification(line->message))
		enqueue(relay, line);
	else if (message_is(line->message, "notifications/cancelled"))
		cancel(relay, line);
	json_decref(line->message);
	json_decref(line->id);
	buf_free(&line->text);
}

static void on_input(void *context, const uint8_t *data, size_t length, int error)
{
	struct relay *relay = context;
	buf_append(&relay->lines.input, data, length);
	relay->lines.ended = length == 0;
	if (relay->lines.ended)
		timer_start(relay->parting, PARTING_MS);
}

/* Returns whether every line of an input that has ended was taken. */
static bool take_input(struct relay *relay)
{
	while (relay->pending_count < PENDING_MAX && relay->pending_bytes < PENDING_BYTES_MAX &&
	       !console_is_full()) {
		struct line line;
		if (!lines_next(&relay->lines, &line)) {
			if (!relay->lines.ended)
				console_read(on_input, relay);
			return relay->lines.ended;
		}
		take_line(relay, &line);
	}
	return false;
}

static void part(void *context)
{
	((struct relay *)context)->has_parted = true;
	wait_wake();
}

int relay_run(struct destination *destination, struct error *err)
{
	struct relay relay = {.destination = destination,
			      .parting = timer_new(part, &relay),
			      .reminder = timer_new(remind, &relay)};
	TAILQ_INIT(&relay.pending);
	console_claim();
	if (destination->preparation != NULL)
		preparation_start(destination->preparation);
	while (!relay.has_parted && console_failure(err) == 0) {
		bool has_taken_all = take_input(&relay);
		start_deliveries(&relay);
		if (has_taken_all && relay.pending_count == 0)
			break;
		wait_for_wake();
	}

	console_read(NULL, NULL);
	timer_free(relay.parting);
	timer_free(relay.reminder);
	lines_free(&relay.lines);
	for (struct pending *pending = TAILQ_FIRST(&relay.pending), *next; pending != NULL;
	     pending = next) {
		next = TAILQ_NEXT(pending, entry);
		drop(pending);
	}
	if (destination->preparation != NULL)
		preparation_stop(destination->preparation);
	while (!console_is_idle())
		wait_for_wake();
	return console_failure(err);
}
