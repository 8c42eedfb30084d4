/* HTTP/1.1 and 1.0. Every connection starts here. Pipelined requests wait in the stream's input,
 * and are served one at a time. */
#include "server/http/request_state.h"

#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

#define HTTP2_PREFACE_START "PRI * HTTP/2.0"
#define STATUS_LINE_START "HTTP/1.1"
#define HANGUP_CHECK_MS 500
#define BODY_PIECE_MAX (512 * KIB)

struct http1 {
	struct connection *connection;
	struct http_reader *reader;
	bool is_http1; /* what has arrived rules out HTTP/2 */
	bool head_started;
	int64_t waiting_since_ms; /* for a head to start, and then for it to end */

	struct http_request *request;
	bool keep_alive;
	bool can_chunk;
	bool input_failed;
	bool head_sent;
	bool chunked;
	bool probed;
	size_t sent_ahead; /* of STATUS_LINE_START */
	int64_t output_queued_ms;
};

static void begin_request(struct http1 *http, const char *version)
{
	http->request = request_new(http->connection, version);
	http->head_started = http->head_sent = http->chunked = http->probed = false;
	http->sent_ahead = 0;
}

static void accept_head(struct http1 *http)
{
	struct http_head *head = http_reader_head(http->reader);
	http->can_chunk = head->minor_version > 0;
	http->keep_alive =
		head->keep_alive && !http->connection->over_limit && !http->connection->lacks_tls;
	begin_request(http, http->can_chunk ? "1.1" : "1.0");
	buf_append_text(&http->request->method, head->method);
	http->request->target = buf_take(&head->target);
	http->request->headers = head->headers;
	head->headers = (struct http_headers){0};
	request_dispatch(http->request);
}

static void fail_input(struct http1 *http, const struct error *err)
{
	if (http->request == NULL)
		begin_request(http, "1.1");
	http->input_failed = true;
	request_fail(http->request, err);
}

static void wait_for_head(struct http1 *http)
{
	struct connection *connection = http->connection;
	const struct http_settings *settings = connection->settings;
	struct error err;
	if (!http->head_started) {
		if (stream_backlog(connection->stream) > 0)
			http->waiting_since_ms = connection->now_ms;
		if (connection->input_ended || connection->stopping ||
		    connection_is_overdue(connection, http->waiting_since_ms,
					  settings->idle_timeout_ms))
			connection_finish(connection, 0);
	} else if (connection->input_ended) {
		fail(&err, E_INVALID,
		     "the connection ended in the middle of the request's headers");
		fail_input(http, &err);
	} else if (connection_is_overdue(connection, http->waiting_since_ms,
					 settings->read_timeout_ms)) {
		fail(&err, E_TIMEOUT, "the request's headers did not arrive within %" PRIu64 " ms",
		     settings->read_timeout_ms);
		fail_input(http, &err);
	}
}

static void read_head(struct http1 *http)
{
	struct buf *input = stream_input(http->connection->stream);
	if (!http->head_started && input->length > 0) {
		http->head_started = true;
		http->waiting_since_ms = http->connection->now_ms;
	}
	struct error err;
	enum http_parsed parsed = HTTP_PARSED_NEED_MORE;
	if (http->is_http1)
		parsed = http_parse(http->reader, input, NULL, &err);
	if (parsed == HTTP_PARSED_HEAD)
		accept_head(http);
	else if (parsed == HTTP_PARSED_ERROR)
		fail_input(http, &err);
	else
		wait_for_head(http);
}

static void read_body(struct http1 *http)
{
	struct http_request *request = http->request;
	if (request->body_complete || http->input_failed || request->body.length > 0)
		return;
	struct error err;
	struct buf *input = stream_input(http->connection->stream);
	if (request->is_tunnel) {
		buf_free(&request->body);
		request->body = buf_take(input);
		request->body_complete = http->connection->input_ended;
		return;
	}
	enum http_parsed parsed = http_parse(http->reader, input, &request->body, &err);
	if (parsed == HTTP_PARSED_END) {
		request->body_complete = true;
	} else if (parsed == HTTP_PARSED_ERROR) {
		fail_input(http, &err);
	} else if (http->connection->input_ended) {
		fail(&err, E_INVALID, "the connection ended in the middle of the request's body");
		fail_input(http, &err);
	}
}

/* Whether the next request can be reached by discarding what is left of this one. */
static bool can_skip_body(const struct http_request *request)
{
	if (request->body_complete)
		return true;
	const char *length = http_header(request, "content-length");
	return !request->awaits_continue && length != NULL &&
	       strtoull(length, NULL, 10) <= UNWANTED_BODY_MAX;
}

static void update_keep_alive(struct http1 *http)
{
	const struct http_request *request = http->request;
	if (http->input_failed || http->connection->stopping ||
	    (request->reply.state != REPLY_OPEN && !can_skip_body(request)))
		http->keep_alive = false;
}

static bool ends_by_closing(const struct http1 *http)
{
	const struct reply *reply = &http->request->reply;
	return reply->has_body && reply->length < 0 &&
	       (!http->can_chunk || http->request->is_tunnel);
}

static void send_head(struct http1 *http)
{
	const struct reply *reply = &http->request->reply;
	struct buf *out = stream_output(http->connection->stream);
	http->head_sent = true;
	http->chunked = reply->has_body && reply->length < 0 && !ends_by_closing(http);
	if (ends_by_closing(http))
		http->keep_alive = false;

	buf_printf(out, "%s %d %s\r\n", &STATUS_LINE_START[http->sent_ahead], reply->status,
		   http_reason_phrase(reply->status));
	for (struct reply_header header = {0}; reply_next_header(&reply->headers, &header);)
		buf_printf(out, "%s: %s\r\n", header.name, header.value);
	if (http->chunked)
		buf_append_text(out, "Transfer-Encoding: chunked\r\n");
	if (!http->keep_alive && !http->request->is_tunnel)
		buf_append_text(out, "Connection: close\r\n");
	else if (http->keep_alive && !http->can_chunk)
		buf_append_text(out, "Connection: keep-alive\r\n");
	buf_append_text(out, "\r\n");
}

static void send_body(struct http1 *http)
{
	struct stream *stream = http->connection->stream;
	struct reply *reply = &http->request->reply;
	if (reply->output.length > 0 && stream_backlog(stream) < CONNECTION_BUFFER_FULL) {
		struct buf *out = stream_output(stream);
		size_t length = MIN(reply->output.length, BODY_PIECE_MAX);
		if (http->chunked)
			buf_printf(out, "%zx\r\n", length);
		buf_append(out, reply->output.data, length);
		if (http->chunked)
			buf_append_text(out, "\r\n");
		buf_consume(&reply->output, length);
		if (reply->output.length == 0)
			buf_free(&reply->output);
		http->output_queued_ms = http->connection->now_ms;
	}
	if (http->chunked && reply->state == REPLY_COMPLETE && reply->output.length == 0) {
		buf_append_text(stream_output(stream), "0\r\n\r\n");
		http->chunked = false;
	}
}

static void send_reply(struct http1 *http)
{
	update_keep_alive(http);
	if (!http->head_sent && !http->probed && request_take_continue(http->request))
		buf_append_text(stream_output(http->connection->stream),
				"HTTP/1.1 100 Continue\r\n\r\n");
	if (!http->head_sent && http->request->reply.status != 0)
		send_head(http);
	send_body(http);
	struct stream *stream = http->connection->stream;
	if (http->request->owes_half_close && http->request->reply.output.length == 0 &&
	    stream_backlog(stream) == 0) {
		stream_end_output(stream);
		http->request->owes_half_close = false;
	}
}

static bool socket_reports(const struct connection *connection, short events)
{
	struct pollfd probe = {.fd = stream_fd(connection->stream), .events = events};
	return poll(&probe, 1, 0) > 0;
}

/* A peer that has ended its side may have left, or may be waiting for its reply. Only sending
 * tells, since the first answers with a reset. So it gets the reply's first byte ahead of time. */
static void probe_peer(struct http1 *http)
{
	http->probed = true;
	http->output_queued_ms = http->connection->now_ms;
	if (http->head_sent)
		return;
	buf_append(stream_output(http->connection->stream), STATUS_LINE_START, 1);
	http->sent_ahead = 1;
}

static bool peer_has_left(struct http1 *http)
{
	struct connection *connection = http->connection;
	struct stream *stream = connection->stream;
	if (http->request->is_tunnel ||
	    (!connection->input_ended && stream_input(stream)->length < CONNECTION_BUFFER_FULL))
		return false;
	/* We are not reading, so the stream cannot tell us. This sets the next look. */
	connection_is_overdue(connection, connection->now_ms, HANGUP_CHECK_MS);
	if (!socket_reports(connection, POLLRDHUP))
		return false;
	if (!http->probed)
		probe_peer(http);
	if (socket_reports(connection, POLLHUP))
		return true;
	/* In the middle of a reply there was nothing to probe with, so silence has to do. */
	uint64_t patience_ms =
		http->sent_ahead > 0 ? connection->settings->idle_timeout_ms : HANGUP_CHECK_MS;
	return stream_backlog(stream) == 0 &&
	       connection_is_overdue(connection, http->output_queued_ms, patience_ms);
}

/* Where a plain close would mark the end of the reply, only a reset shows it to be incomplete. */
static void break_off(struct http1 *http)
{
	struct connection *connection = http->connection;
	if (!ends_by_closing(http)) {
		connection_finish(connection, connection->settings->read_timeout_ms);
	} else if (stream_backlog(connection->stream) == 0) {
		struct linger reset = {.l_onoff = 1};
		setsockopt(stream_fd(connection->stream), SOL_SOCKET, SO_LINGER, &reset,
			   sizeof reset);
		connection_drop(connection);
	}
}

/* Returns whether the request is over and the connection can take another. */
static bool serve_request(struct http1 *http)
{
	struct connection *connection = http->connection;
	struct http_request *request = http->request;
	const struct reply *reply = &request->reply;
	request_deliver(request);
	read_body(http);
	request_deliver(request);
	if (request->upgrade != NULL)
		return false;
	if (request_check_body_deadline(request))
		http->input_failed = true;
	send_reply(http);

	if (reply->state == REPLY_OPEN) {
		if (peer_has_left(http))
			connection_finish(connection, 0);
		return false;
	}
	if (reply->output.length > 0)
		return false;
	if (reply->state == REPLY_BROKEN) {
		break_off(http);
		return false;
	}
	if (!http->keep_alive)
		connection_finish(connection, connection->settings->read_timeout_ms);
	return http->keep_alive && request->body_complete;
}

static void serve_requests(struct http1 *http)
{
	struct connection *connection = http->connection;
	for (;;) {
		if (http->request == NULL &&
		    stream_backlog(connection->stream) < CONNECTION_BUFFER_FULL)
			read_head(http);
		if (http->request == NULL || !serve_request(http))
			return;
		request_free(http->request);
		http->request = NULL;
		http->waiting_since_ms = connection->now_ms;
	}
}

static bool detect_http2(struct http1 *http)
{
	const struct buf *input = stream_input(http->connection->stream);
	size_t length = MIN(input->length, strlen(HTTP2_PREFACE_START));
	if (length > 0 && memcmp(input->data, HTTP2_PREFACE_START, length) != 0)
		http->is_http1 = true;
	return !http->is_http1 && length == strlen(HTTP2_PREFACE_START);
}

static void serve(struct connection *connection)
{
	struct http1 *http = connection->state;
	struct stream *stream = connection->stream;
	if (!http->is_http1 && detect_http2(http)) {
		http2_start(connection);
		return;
	}
	serve_requests(http);
	stream_set_reading(stream, stream_input(stream)->length < CONNECTION_BUFFER_FULL);

	struct websocket *upgrade = http->request == NULL ? NULL : http->request->upgrade;
	if (upgrade != NULL && stream_backlog(stream) == 0) {
		http->request->upgrade = NULL;
		websocket_start(connection, upgrade);
	}
}

static void release(void *state)
{
	struct http1 *http = state;
	request_free(http->request);
	http_reader_free(http->reader);
	free(http);
}

void http1_start(struct connection *connection)
{
	static const struct protocol protocol = {serve, release};
	struct http1 *http = mem_alloc(sizeof *http);
	http->connection = connection;
	http->reader = http_reader_new(HTTP_PARSE_REQUESTS, connection->settings->header_bytes_max);
	http->waiting_since_ms = connection->now_ms;
	connection_switch(connection, &protocol, http);
}
