#include "base/net/http_client.h"

#include "base/fd.h"
#include "base/net/blocking.h"
#include "base/net/tls.h"

#include <string.h>

#define HEAD_BYTES_MAX (64 * KIB)
#define IDLE_CONNECTIONS_MAX 8
#define SWITCHING_PROTOCOLS 101

struct http_client {
	http_dial_fn *dial;
	void *context;
	uint64_t dial_timeout_ms;
	SSL_CTX *tls; /* NULL for clear text */
	const char *host;
	const char *advice;
	struct stream *idle[IDLE_CONNECTIONS_MAX];
};

/* It outlives a call that stops waiting for it. */
struct dial {
	struct http_client *client;
	struct http_call *call;
	int fd;
	struct error err;
};

struct http_call {
	struct http_client *client;
	const struct http_call_events *events;
	void *context;
	struct dial *dial;
	struct stream *stream;
	struct buf unsent; /* the request, until there is a stream */
	struct http_reader *reader;
	struct buf body;
	struct timer *deadline;
	uint64_t silence_ms;
	bool body_open;
	bool paused;
	bool over;
};

struct http_client *http_client_new(http_dial_fn *dial, void *context, uint64_t dial_timeout_ms)
{
	struct http_client *client = mem_alloc(sizeof *client);
	client->dial = dial;
	client->context = context;
	client->dial_timeout_ms = dial_timeout_ms;
	return client;
}

void http_client_use_tls(struct http_client *client, SSL_CTX *context, const char *host,
			 const char *advice)
{
	client->tls = context;
	client->host = host;
	client->advice = advice;
}

static void on_idle_ended(void *context, int error)
{
	struct stream **slot = context;
	stream_close(*slot);
	*slot = NULL;
}

static void on_idle_readable(void *context, struct buf *input)
{
	on_idle_ended(context, 0);
}

static void keep_connection(struct http_client *client, struct stream *stream)
{
	static const struct stream_events events = {.readable = on_idle_readable,
						    .ended = on_idle_ended};
	for (size_t i = 0; i < COUNT(client->idle); i++) {
		if (client->idle[i] == NULL) {
			client->idle[i] = stream;
			stream_hand_over(stream, &events, &client->idle[i]);
			stream_set_reading(stream, true);
			return;
		}
	}
	stream_close(stream);
}

static struct stream *take_stream(struct stream **slot)
{
	struct stream *stream = *slot;
	*slot = NULL;
	return stream;
}

static void free_call(void *context)
{
	struct http_call *call = context;
	http_reader_free(call->reader);
	buf_free(&call->unsent);
	buf_free(&call->body);
	free(call);
}

void http_call_cancel(struct http_call *call)
{
	if (call == NULL)
		return;
	call->over = true;
	if (call->dial != NULL)
		call->dial->call = NULL;
	stream_close(call->stream);
	timer_free(call->deadline);
	loop_defer(free_call, call);
}

static void finish(struct http_call *call, const struct error *err)
{
	http_call_cancel(call);
	call->events->done(call->context, err);
}

static void on_deadline(void *context)
{
	struct http_call *call = context;
	struct error err;
	if (call->dial != NULL) {
		fail(&err, E_UNAVAILABLE, "finding and connecting to the server took too long");
	} else {
		fail(&err, E_TIMEOUT, "the server has stopped answering");
		/* Whatever silenced this connection has probably silenced the others. */
		for (size_t i = 0; i < COUNT(call->client->idle); i++)
			stream_close(take_stream(&call->client->idle[i]));
	}
	finish(call, &err);
}

static void note_progress(struct http_call *call)
{
	if (call->paused)
		timer_stop(call->deadline);
	else
		timer_start(call->deadline, call->silence_ms);
}

static void end_response(struct http_call *call, const struct http_head *head)
{
	if (head->status == SWITCHING_PROTOCOLS && call->events->upgraded != NULL) {
		struct stream *stream = take_stream(&call->stream);
		http_call_cancel(call);
		call->events->upgraded(call->context, stream);
	} else if (head->status >= 200) {
		if (head->keep_alive && !call->body_open && stream_backlog(call->stream) == 0 &&
		    stream_input(call->stream)->length == 0)
			keep_connection(call->client, take_stream(&call->stream));
		finish(call, NULL);
	}
}

static void on_readable(void *context, struct buf *input)
{
	struct http_call *call = context;
	const struct http_head *head = http_reader_head(call->reader);
	note_progress(call);
	enum http_parsed parsed;
	do {
		struct error err;
		call->body.length = 0;
		parsed = http_parse(call->reader, input, &call->body, &err);
		if (call->body.length > 0)
			call->events->body(call->context, call->body.data, call->body.length);
		if (call->over)
			return;
		if (parsed == HTTP_PARSED_ERROR)
			finish(call, &err);
		else if (parsed == HTTP_PARSED_END)
			end_response(call, head);
		else if (parsed == HTTP_PARSED_HEAD &&
			 (head->status >= 200 || head->status == SWITCHING_PROTOCOLS))
			call->events->head(call->context, head);
	} while (parsed != HTTP_PARSED_NEED_MORE && !call->over);
}

static void on_sent(void *context)
{
	struct http_call *call = context;
	note_progress(call);
	if (call->body_open)
		call->events->sent(call->context);
}

static void on_ended(void *context, int error)
{
	struct http_call *call = context;
	const struct error *tls = stream_tls_failure(call->stream);
	struct error err;
	if (tls == NULL)
		fail(&err, E_UNAVAILABLE, "the connection to the server broke: %s",
		     error == 0 ? "the server closed it" : strerror(error));
	else if (tls->code == E_FORBIDDEN)
		fail(&err, tls->code, "%s; %s", tls->message, call->client->advice);
	else
		err = *tls;
	finish(call, error == 0 && http_parse_close(call->reader) ? NULL : &err);
}

static const struct stream_events call_events = {
	.readable = on_readable, .sent = on_sent, .ended = on_ended};

static void use_stream(struct http_call *call, struct stream *stream)
{
	call->stream = stream;
	stream_hand_over(stream, &call_events, call);
	buf_append(stream_output(stream), call->unsent.data, call->unsent.length);
	buf_free(&call->unsent);
	note_progress(call);
}

static void run_dial(void *context)
{
	struct dial *dial = context;
	dial->fd = dial->client->dial(dial->client->context, &dial->err);
}

static void on_dialled(void *context)
{
	auto_free struct dial *dial = context;
	struct http_call *call = dial->call;
	if (call == NULL) {
		fd_close(&dial->fd);
		return;
	}
	call->dial = NULL;
	if (dial->fd < 0) {
		finish(call, &dial->err);
		return;
	}
	struct stream *stream = stream_open(dial->fd, &call_events, call);
	if (call->client->tls != NULL)
		stream_start_tls(stream, tls_connect(call->client->tls, call->client->host));
	use_stream(call, stream);
}

static void find_connection(struct http_call *call)
{
	struct http_client *client = call->client;
	for (size_t i = 0; i < COUNT(client->idle); i++) {
		if (client->idle[i] != NULL) {
			use_stream(call, take_stream(&client->idle[i]));
			return;
		}
	}
	call->dial = mem_alloc(sizeof *call->dial);
	*call->dial = (struct dial){.client = client, .call = call};
	timer_start(call->deadline, client->dial_timeout_ms);
	blocking_run(run_dial, on_dialled, call->dial);
}

static void format_request(struct buf *out, const struct http_call_request *request)
{
	size_t length = request->body == NULL ? 0 : request->body->length;
	buf_printf(out, "%s %s HTTP/1.1\r\n%s", request->method, request->target, request->headers);
	if (request->streams_body)
		buf_append_text(out, "Transfer-Encoding: chunked\r\n");
	else if (length > 0 || strcmp(request->method, "GET") != 0)
		buf_printf(out, "Content-Length: %zu\r\n", length);
	buf_append_text(out, "\r\n");
	if (length > 0)
		buf_append(out, request->body->data, length);
}

struct http_call *http_call_start(struct http_client *client,
				  const struct http_call_request *request,
				  const struct http_call_events *events, void *context)
{
	struct http_call *call = mem_alloc(sizeof *call);
	*call = (struct http_call){
		.client = client,
		.events = events,
		.context = context,
		.reader = http_reader_new(HTTP_PARSE_RESPONSES, HEAD_BYTES_MAX),
		.deadline = timer_new(on_deadline, call),
		.silence_ms = request->silence_ms,
		.body_open = request->streams_body,
	};
	format_request(&call->unsent, request);
	find_connection(call);
	return call;
}

void http_call_write(struct http_call *call, const void *data, size_t length)
{
	struct buf *out = call->stream == NULL ? &call->unsent : stream_output(call->stream);
	buf_printf(out, "%zx\r\n", length);
	buf_append(out, data, length);
	buf_append_text(out, "\r\n");
	call->body_open = length > 0;
}

size_t http_call_backlog(const struct http_call *call)
{
	return call->stream == NULL ? call->unsent.length : stream_backlog(call->stream);
}

void http_call_set_reading(struct http_call *call, bool reading)
{
	call->paused = !reading;
	stream_set_reading(call->stream, reading);
	note_progress(call);
}
