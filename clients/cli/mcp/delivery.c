#include "clients/cli/mcp/delivery.h"

#include "base/clock.h"
#include "clients/cli/console.h"
#include "clients/cli/mcp/events.h"
#include "clients/cli/mcp/messages.h"
#include "clients/cli/retry.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define REPLY_BYTES_MAX (32 * MIB)
#define HEADER_VALUE_MAX 256
/* The server sends a heartbeat every 2 s, once it has the whole request. */
#define SILENCE_MS 7000
#define SLOWEST_UPLOAD_BYTES_PER_MS 32
#define FIRST_REASSURANCE_MS 1000
#define REASSURANCE_INTERVAL_MS 5000

struct delivery {
	struct destination *destination;
	const json_t *message;
	const struct buf *body;
	void (*done)(void *context);
	void *context;
	struct buf headers;
	int64_t began_steady_ms;
	int64_t began_wall_ms;
	bool is_repeat;
	int64_t progress;
	struct retry retry;
	struct timer *next_try;
	struct timer *reassurance;

	/* The present attempt. */
	struct http_call *http;
	int status;
	bool is_stream;
	bool is_answered;
	struct event_reader received; /* its input also gathers a reply that is no stream */
};

void delivery_free(struct delivery *delivery)
{
	if (delivery == NULL)
		return;
	http_call_cancel(delivery->http);
	timer_free(delivery->next_try);
	timer_free(delivery->reassurance);
	buf_free(&delivery->headers);
	buf_free(&delivery->received.input);
	free(delivery);
}

static bool fits_header(const json_t *value)
{
	const char *text = json_string_value(value);
	size_t length = json_string_length(value);
	for (size_t i = 0; i < length; i++)
		if (!isprint((unsigned char)text[i]))
			return false;
	return length <= HEADER_VALUE_MAX;
}

static void add_instructions(json_t *result, const char *more)
{
	const char *given = json_get_text(result, "instructions", NULL);
	if (given == NULL || more == NULL)
		return;
	auto_free char *all = mem_printf("%s\n\n%s", given, more);
	json_object_set_new(result, "instructions", json_from_bytes(all, strlen(all)));
}

/* An error that names the sandbox may mean that it was deleted, so the next call checks. */
static void doubt_sandbox(const struct destination *destination, const json_t *result)
{
	const json_t *content = json_array_get(json_object_get(result, "content"), 0);
	if (destination->preparation != NULL && destination->preparation->readiness == PREPARED &&
	    destination->sandbox != NULL && json_get_bool(result, "isError") &&
	    strstr(json_get_text(content, "text", ""), destination->sandbox) != NULL)
		destination->preparation->readiness = UNPREPARED;
}

static void pass_reply(struct delivery *delivery, json_t *reply)
{
	/* The server cannot name a request whose body it refused to read. */
	if (json_is_null(json_object_get(reply, "id")) && message_id(delivery->message) != NULL)
		json_object_set(reply, "id", message_id(delivery->message));
	const json_t *revision =
		json_object_get(json_object_get(reply, "result"), "protocolVersion");
	if (message_is(delivery->message, "initialize") && json_is_string(revision) &&
	    fits_header(revision))
		text_copy(delivery->destination->revision, ID_SIZE, json_string_value(revision));
	add_instructions(json_object_get(reply, "result"), delivery->destination->instructions);
	doubt_sandbox(delivery->destination, json_object_get(reply, "result"));
	say(reply);
	delivery->is_answered = true;
}

static void pass_event(struct delivery *delivery, json_t *event)
{
	if (json_object_get(event, "method") == NULL) {
		pass_reply(delivery, event);
	} else if (!message_is(event, "notifications/progress")) {
		say(event);
		/* Nothing ever follows, and to keep listening would start a server again after
		 * `sandbar down`. */
		delivery->is_answered =
			message_is(event, "notifications/subscriptions/acknowledged");
	} else if (!console_is_full()) {
		/* It must rise, and each attempt counts from the start. */
		json_object_set_new(json_object_get(event, "params"), "progress",
				    json_integer(++delivery->progress));
		say(event);
	}
}

static json_t *parse_message(const uint8_t *text, size_t length)
{
	struct error err;
	auto_json json_t *message = json_parse(text, length, JSON_DEPTH_DEFAULT, &err);
	const json_t *first = json_is_array(message) ? json_array_get(message, 0) : message;
	return json_object_get(first, "jsonrpc") != NULL ? json_incref(message) : NULL;
}

static void read_events(struct delivery *delivery)
{
	const uint8_t *data;
	size_t length;
	while (!delivery->is_answered && event_next(&delivery->received, &data, &length)) {
		auto_json json_t *event = parse_message(data, length);
		if (event != NULL)
			pass_event(delivery, event);
	}
}

static void give_up(struct delivery *delivery, const struct error *err)
{
	bool is_away = err->code == E_UNAVAILABLE || err->code == E_TIMEOUT;
	bool is_in_doubt = message_is(delivery->message, "tools/call") &&
			   delivery->destination->endpoint->has_connected &&
			   (is_away || delivery->is_repeat);
	auto_free char *text = mem_printf(
		"%s%s.%s", is_away ? "the Sandbar server cannot be reached: " : "", err->message,
		is_in_doubt ? "\nThis call may or may not have been carried out, and commands keep "
			      "running. When the server is back, check with list_processes or "
			      "read_file before repeating a change."
			    : "");
	say_failure(delivery->message, text);
	delivery->done(delivery->context);
}

static void on_head(void *context, const struct http_head *head)
{
	struct delivery *delivery = context;
	const char *type = http_headers_get(&head->headers, "content-type");
	delivery->status = head->status;
	delivery->is_stream =
		head->status == 200 && type != NULL && strstr(type, "text/event-stream") != NULL;
	if (delivery->is_stream) {
		delivery->destination->endpoint->has_answered = true;
		delivery->retry = (struct retry){0};
		timer_stop(delivery->reassurance);
	}
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct delivery *delivery = context;
	buf_append(&delivery->received.input, data, length);
	if (delivery->is_stream)
		read_events(delivery);
	if (delivery->is_answered) {
		delivery->done(delivery->context);
	} else if (delivery->received.input.length > REPLY_BYTES_MAX) {
		struct error err;
		fail(&err, E_TOO_LARGE, "the server's answer is over %zu MiB; check SANDBAR_URL",
		     REPLY_BYTES_MAX / MIB);
		give_up(delivery, &err);
	}
}

static int read_whole_response(struct delivery *delivery, struct error *err)
{
	struct endpoint *endpoint = delivery->destination->endpoint;
	/* A batch has no reply if all of it was cancelled. */
	if (delivery->status == 202 || (delivery->is_stream && json_is_array(delivery->message)))
		return 0;
	if (delivery->is_stream)
		return fail(err, E_UNAVAILABLE, "its answer ended early");
	auto_json json_t *reply =
		parse_message(delivery->received.input.data, delivery->received.input.length);
	if (reply == NULL)
		return endpoint_refusal(endpoint, delivery->status, &delivery->received.input, err);
	endpoint->has_answered = true;
	pass_reply(delivery, reply);
	return 0;
}

static void on_done(void *context, const struct error *failure)
{
	struct delivery *delivery = context;
	delivery->http = NULL;
	struct error err = failure != NULL ? *failure : (struct error){0};
	if (failure == NULL && read_whole_response(delivery, &err) == 0) {
		delivery->done(delivery->context);
	} else if (retry_later(&delivery->retry, delivery->destination->endpoint,
			       delivery->next_try, &err)) {
		delivery->is_repeat = true;
		if (!timer_is_running(delivery->reassurance))
			timer_start(delivery->reassurance, FIRST_REASSURANCE_MS);
	} else {
		give_up(delivery, &err);
	}
}

/* Progress keeps a harness from giving up on the call. */
static void reassure(void *context)
{
	struct delivery *delivery = context;
	if (!console_is_full())
		say_progress(delivery->message, ++delivery->progress, "Reconnecting to the server");
	timer_start(delivery->reassurance, REASSURANCE_INTERVAL_MS);
}

/* The steady clock stands still while the machine sleeps, and the other may be set back. */
static int64_t waited_ms(const struct delivery *delivery)
{
	return MAX(clock_steady_ms() - delivery->began_steady_ms,
		   clock_wall_ms() - delivery->began_wall_ms);
}

static void attempt(void *context)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .done = on_done};
	struct delivery *delivery = context;
	const struct destination *destination = delivery->destination;
	auto_free char *path = destination->sandbox == NULL
				       ? mem_strdup("/mcp")
				       : mem_printf("/v1/sandboxes/%s/mcp", destination->sandbox);
	auto_free char *target = endpoint_target(destination->endpoint, path);
	auto_free char *headers =
		mem_printf("%sSandbar-Waited-Ms: %" PRId64 "\r\n", buf_text(&delivery->headers),
			   delivery->is_repeat ? waited_ms(delivery) : 0);
	struct http_call_request request = {
		.method = "POST",
		.target = target,
		.headers = headers,
		.body = delivery->body,
		.silence_ms = SILENCE_MS + delivery->body->length / SLOWEST_UPLOAD_BYTES_PER_MS};
	delivery->received.input.length = delivery->received.searched = 0;
	delivery->http = http_call_start(destination->endpoint->http, &request, &events, delivery);
}

/* A value of the wrong type is left for the server to refuse. */
static bool mirror(struct buf *headers, const char *name, const json_t *value)
{
	if (json_is_string(value))
		buf_printf(headers, "%s: %s\r\n", name, json_string_value(value));
	return fits_header(value);
}

/* Returns false if the message holds a name that no header can carry. */
static bool format_headers(struct buf *headers, const struct destination *destination,
			   const json_t *message)
{
	char key[ID_SIZE];
	id_random(key, "mcp-", 32);
	auto_free char *common = endpoint_headers(destination->endpoint, NULL);
	buf_printf(headers,
		   "%sContent-Type: application/json\r\n"
		   "Accept: application/json, text/event-stream\r\n"
		   "Idempotency-Key: %s\r\n"
		   "Mcp-Session-Id: %s\r\n"
		   "Sandbar-Session: %s\r\n",
		   common, key, destination->client, destination->shell_session);
	if (destination->preparation == NULL)
		buf_append_text(headers, "Sandbar-Create: true\r\n");
	if (message_revision(message) != NULL)
		return mirror(headers, "MCP-Protocol-Version", message_revision(message)) &&
		       mirror(headers, "Mcp-Method", json_object_get(message, "method")) &&
		       mirror(headers, "Mcp-Name", message_param(message, "name"));
	if (destination->revision[0] != '\0')
		buf_printf(headers, "MCP-Protocol-Version: %s\r\n", destination->revision);
	return true;
}

struct delivery *delivery_start(struct destination *destination, const json_t *message,
				const struct buf *body, int64_t progress,
				void (*done)(void *context), void *context)
{
	struct delivery *delivery = mem_alloc(sizeof *delivery);
	*delivery = (struct delivery){.destination = destination,
				      .message = message,
				      .body = body,
				      .progress = progress,
				      .done = done,
				      .context = context,
				      .began_steady_ms = clock_steady_ms(),
				      .began_wall_ms = clock_wall_ms(),
				      .next_try = timer_new(attempt, delivery),
				      .reassurance = timer_new(reassure, delivery)};
	if (!format_headers(&delivery->headers, destination, message)) {
		say_error(message_id(message), RPC_INVALID_PARAMS,
			  "there is no such method, tool or version: their names are short and in "
			  "printable ASCII");
		delivery_free(delivery);
		return NULL;
	}
	timer_start(delivery->next_try, 0);
	return delivery;
}
