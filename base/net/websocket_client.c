#include "base/net/websocket_client.h"

#include "base/net/loop.h"
#include "base/net/websocket_frame.h"
#include "base/net/websocket_key.h"

#include <string.h>
#include <sys/param.h>

#define PING_INTERVAL_MS 2000
/* Longer than the server's own ping interval, since our pings can wait behind unread input. */
#define SILENCE_MS 7000
#define MESSAGE_BYTES_MAX (16 * MIB)
#define REFUSAL_BYTES_MAX (64 * KIB)
/* With more than this unsent, a ping or a pong would tell the server nothing. */
#define CONTROL_BACKLOG_MAX (64 * KIB)

struct websocket_client {
	const struct websocket_client_events *events;
	void *context;

	/* The handshake. */
	struct http_call *call;
	struct websocket_key key;
	bool accepted;
	int status;
	struct buf refusal;

	struct stream *stream;
	struct timer *ping;
	struct timer *silence;
	struct buf fragments;
	enum websocket_opcode fragmented; /* OPCODE_CONTINUATION between messages */
	bool paused;
	bool closed;
};

static void free_client(void *context)
{
	struct websocket_client *client = context;
	buf_free(&client->refusal);
	buf_free(&client->fragments);
	free(client);
}

void websocket_client_close(struct websocket_client *client)
{
	if (client == NULL)
		return;
	client->closed = true;
	http_call_cancel(client->call);
	stream_close(client->stream);
	timer_free(client->ping);
	timer_free(client->silence);
	loop_defer(free_client, client);
}

static void report_end(struct websocket_client *client, const struct error *err)
{
	websocket_client_close(client);
	client->events->closed(client->context, err);
}

static void report_broken(struct websocket_client *client, const char *reason)
{
	struct error err;
	fail(&err, E_UNAVAILABLE, "%s", reason);
	report_end(client, &err);
}

static void on_silence(void *client)
{
	report_broken(client, "the server has stopped answering");
}

static void on_ended(void *client, int error)
{
	report_broken(client, "the connection to the server broke");
}

static void send_control(struct websocket_client *client, enum websocket_opcode opcode,
			 const uint8_t *payload, size_t length)
{
	if (stream_backlog(client->stream) < CONTROL_BACKLOG_MAX)
		websocket_frame_write(stream_output(client->stream), opcode, payload, length);
}

static void on_ping_due(void *context)
{
	struct websocket_client *client = context;
	send_control(client, OPCODE_PING, NULL, 0);
	timer_start(client->ping, PING_INTERVAL_MS);
}

static int take_data(struct websocket_client *client, const struct websocket_frame *frame,
		     struct error *err)
{
	bool continues = frame->opcode == OPCODE_CONTINUATION;
	if (continues != (client->fragmented != OPCODE_CONTINUATION))
		return fail(err, E_INTERNAL, "the server sent WebSocket frames out of order");
	if (frame->is_final && !continues) {
		client->events->message(client->context, frame->opcode == OPCODE_BINARY,
					frame->payload, frame->length);
		return 0;
	}
	if (!continues)
		client->fragmented = frame->opcode;
	buf_append(&client->fragments, frame->payload, frame->length);
	if (client->fragments.length > MESSAGE_BYTES_MAX)
		return fail(err, E_TOO_LARGE, "the server sent too long a WebSocket message");
	if (frame->is_final) {
		auto_buf struct buf message = buf_take(&client->fragments);
		bool binary = client->fragmented == OPCODE_BINARY;
		client->fragmented = OPCODE_CONTINUATION;
		client->events->message(client->context, binary, message.data, message.length);
	}
	return 0;
}

static int take_frame(struct websocket_client *client, const struct websocket_frame *frame,
		      struct error *err)
{
	if (frame->opcode == OPCODE_CLOSE)
		return fail(err, E_UNAVAILABLE, "the server closed the connection");
	if (frame->opcode == OPCODE_PING)
		send_control(client, OPCODE_PONG, frame->payload, frame->length);
	return frame->opcode <= OPCODE_BINARY ? take_data(client, frame, err) : 0;
}

static void on_readable(void *context, struct buf *input)
{
	struct websocket_client *client = context;
	if (!client->paused)
		timer_start(client->silence, SILENCE_MS);
	while (!client->closed) {
		struct error err;
		struct websocket_frame frame;
		int found = websocket_frame_read(input, MESSAGE_BYTES_MAX, &frame, &err);
		if (found == 0)
			return;
		if (found < 0 || take_frame(client, &frame, &err) < 0)
			report_end(client, &err);
		else
			buf_consume(input, frame.size);
	}
}

/* The handshake */

static void on_head(void *context, const struct http_head *head)
{
	struct websocket_client *client = context;
	const char *accept = http_headers_get(&head->headers, "sec-websocket-accept");
	client->status = head->status;
	client->accepted = accept != NULL && strcmp(accept, client->key.accept) == 0;
}

static void on_refusal_body(void *context, const uint8_t *data, size_t length)
{
	struct buf *refusal = &((struct websocket_client *)context)->refusal;
	buf_append(refusal, data, MIN(length, REFUSAL_BYTES_MAX - refusal->length));
}

static void on_upgraded(void *context, struct stream *stream)
{
	static const struct stream_events events = {.readable = on_readable, .ended = on_ended};
	struct websocket_client *client = context;
	client->call = NULL;
	client->stream = stream;
	if (!client->accepted) {
		report_broken(client, "the WebSocket handshake failed");
		return;
	}
	stream_hand_over(stream, &events, client);
	stream_set_reading(stream, !client->paused);
	timer_start(client->ping, PING_INTERVAL_MS);
	on_readable(client, stream_input(stream));
}

static void on_not_upgraded(void *context, const struct error *err)
{
	struct websocket_client *client = context;
	client->call = NULL;
	if (err != NULL) {
		report_end(client, err);
		return;
	}
	websocket_client_close(client);
	client->events->refused(client->context, client->status, &client->refusal);
}

/* Returns the request's headers, and notes the answer that they call for. */
static char *begin_handshake(struct websocket_client *client, const char *headers)
{
	client->key = websocket_key_new();
	return mem_printf("%sUpgrade: websocket\r\nConnection: Upgrade\r\n"
			  "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n",
			  headers, client->key.key);
}

struct websocket_client *websocket_client_open(struct http_client *http, const char *target,
					       const char *headers,
					       const struct websocket_client_events *events,
					       void *context)
{
	static const struct http_call_events call_events = {.head = on_head,
							    .body = on_refusal_body,
							    .upgraded = on_upgraded,
							    .done = on_not_upgraded};
	struct websocket_client *client = mem_alloc(sizeof *client);
	client->events = events;
	client->context = context;
	client->ping = timer_new(on_ping_due, client);
	client->silence = timer_new(on_silence, client);
	auto_free char *all_headers = begin_handshake(client, headers);
	struct http_call_request request = {.method = "GET",
					    .target = target,
					    .headers = all_headers,
					    .silence_ms = SILENCE_MS};
	client->call = http_call_start(http, &request, &call_events, client);
	return client;
}

void websocket_client_send(struct websocket_client *client, bool binary, const struct buf *message)
{
	websocket_frame_write(stream_output(client->stream), binary ? OPCODE_BINARY : OPCODE_TEXT,
			      message->data, message->length);
}

void websocket_client_set_reading(struct websocket_client *client, bool reading)
{
	client->paused = !reading;
	if (client->stream == NULL)
		return;
	stream_set_reading(client->stream, reading);
	if (!reading)
		timer_stop(client->silence);
	else if (!timer_is_running(client->silence))
		timer_start(client->silence, SILENCE_MS);
}
