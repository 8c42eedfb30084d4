/* HTTP/2 by prior knowledge, over nghttp2.
 *
 * The connection's window is given back as soon as data arrives, and a stream's only when its
 * handler has taken the data, so a paused stream holds up no other. What bounds memory is that
 * streams start with a narrow window, and only a few at a time are given a wide one. */
#include "server/http/request_state.h"

#include <nghttp2/nghttp2.h>
#include <string.h>
#include <sys/param.h>

/* A gRPC channel is one connection, and makes further calls wait. This lets it follow and feed as
 * many processes as a sandbox may have. */
#define STREAMS_MAX 2048
#define WIDE_STREAMS_MAX 8
#define WIDE_WINDOW (2 * MIB)
#define CONNECTION_WINDOW (WIDE_STREAMS_MAX * WIDE_WINDOW)
/* New requests wait while the whole replies to earlier ones hold this much. One that is still
 * streamed holds a slice at most, and may be left unread for long. */
#define QUEUED_REPLY_BYTES_MAX (16 * MIB)
/* A peer that provokes frames and does not read them is not read either. */
#define QUEUED_FRAMES_MAX (4 * (size_t)STREAMS_MAX)
#define HEADER_OVERHEAD 32 /* how HTTP/2 counts the size of a header list */

struct http2_stream {
	TAILQ_ENTRY(http2_stream) entry;
	int32_t id;
	struct http_request *request;
	size_t header_bytes;
	size_t unwanted_bytes;
	bool head_complete;
	bool dispatched;
	bool head_sent;
	bool wide;
	bool reset;
};

struct http2 {
	struct connection *connection;
	nghttp2_session *session;
	TAILQ_HEAD(, http2_stream) streams;
	size_t wide_streams;
	int64_t idle_since_ms;
	bool going_away;
};

static struct http2_stream *find_stream(nghttp2_session *session, int32_t id)
{
	return nghttp2_session_get_stream_user_data(session, id);
}

static void free_stream(struct http2 *http, struct http2_stream *stream)
{
	TAILQ_REMOVE(&http->streams, stream, entry);
	http->wide_streams -= stream->wide;
	http->idle_since_ms = http->connection->now_ms;
	request_free(stream->request);
	free(stream);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct http2 *http = context;
	if (frame->headers.cat != NGHTTP2_HCAT_REQUEST)
		return 0;
	struct http2_stream *stream = mem_alloc(sizeof *stream);
	stream->id = frame->hd.stream_id;
	stream->request = request_new(http->connection, "2");
	TAILQ_INSERT_TAIL(&http->streams, stream, entry);
	return nghttp2_session_set_stream_user_data(session, stream->id, stream);
}

static int add_header(struct http_request *request, const char *name, const char *value,
		      struct error *err)
{
	if (name[0] != ':')
		return http_headers_add(&request->headers, name, value, err);
	if (strcmp(name, ":method") == 0)
		buf_append(&request->method, value, strlen(value) + 1);
	else if (strcmp(name, ":path") == 0)
		buf_append_text(&request->target, value);
	else if (strcmp(name, ":authority") == 0)
		buf_append_text(&request->authority, value);
	return 0;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
		     void *context)
{
	struct http2 *http = context;
	struct http2_stream *stream = find_stream(session, frame->hd.stream_id);
	if (stream == NULL || stream->head_complete || stream->dispatched)
		return 0;
	struct error err;
	size_t limit = http->connection->settings->header_bytes_max;
	stream->header_bytes += name_length + value_length + HEADER_OVERHEAD;
	if (stream->header_bytes > limit)
		fail(&err, E_HEADERS_TOO_LARGE,
		     "the headers are longer than the limit of %zu bytes (--max-header-bytes)",
		     limit);
	else if (add_header(stream->request, (const char *)name, (const char *)value, &err) == 0)
		return 0;
	stream->dispatched = true;
	request_fail(stream->request, &err);
	return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct http2_stream *stream = find_stream(session, frame->hd.stream_id);
	if (stream == NULL || (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA))
		return 0;
	stream->head_complete = true;
	if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM)
		stream->request->body_complete = true;
	return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
		   size_t length, void *context)
{
	struct http2_stream *stream = find_stream(session, id);
	if (stream != NULL)
		buf_append(&stream->request->body, data, length);
	return nghttp2_session_consume_connection(session, length);
}

static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
	struct http2_stream *stream = find_stream(session, id);
	if (stream != NULL) {
		nghttp2_session_set_stream_user_data(session, id, NULL);
		free_stream(context, stream);
	}
	return 0;
}

/* nghttp2 copies the field, and puts its name in lower case. */
static nghttp2_nv field(const char *name, const char *value)
{
	return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

static void add_fields(struct buf *fields, const struct buf *headers)
{
	for (struct reply_header header = {0}; reply_next_header(headers, &header);) {
		nghttp2_nv next = field(header.name, header.value);
		buf_append(fields, &next, sizeof next);
	}
}

/* Returns the flags for the last data. */
static uint32_t end_data(nghttp2_session *session, int32_t id, const struct reply *reply)
{
	if (reply->trailers.length == 0)
		return NGHTTP2_DATA_FLAG_EOF;
	auto_buf struct buf fields = {0};
	add_fields(&fields, &reply->trailers);
	nghttp2_submit_trailer(session, id, (const nghttp2_nv *)fields.data,
			       fields.length / sizeof(nghttp2_nv));
	return NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
}

static ssize_t take_output(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
			   uint32_t *flags, nghttp2_data_source *source, void *context)
{
	struct http2 *http = context;
	struct reply *reply = source->ptr;
	size_t length = MIN(room, reply->output.length);
	if (length > 0) {
		memcpy(into, reply->output.data, length);
		buf_consume(&reply->output, length);
		reply->output_moved_ms = http->connection->now_ms;
	} else if (reply->state == REPLY_OPEN) {
		buf_free(&reply->output);
		return NGHTTP2_ERR_DEFERRED;
	} else if (reply->state == REPLY_BROKEN) {
		return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE; /* resets the stream */
	}
	if (reply->output.length == 0 && reply->state == REPLY_COMPLETE)
		*flags |= end_data(session, id, reply);
	return (ssize_t)length;
}

static void send_head(struct http2 *http, struct http2_stream *stream)
{
	struct reply *reply = &stream->request->reply;
	auto_free char *status = mem_printf("%d", reply->status);
	auto_buf struct buf fields = {0};
	nghttp2_nv next = field(":status", status);
	buf_append(&fields, &next, sizeof next);
	add_fields(&fields, &reply->headers);
	bool empty = reply->state == REPLY_COMPLETE && reply->output.length == 0;
	if (empty)
		add_fields(&fields, &reply->trailers);
	nghttp2_data_provider body = {.source.ptr = reply, .read_callback = take_output};
	nghttp2_submit_response(http->session, stream->id, (const nghttp2_nv *)fields.data,
				fields.length / sizeof next, empty ? NULL : &body);
	stream->head_sent = true;
}

static void reset_stream(struct http2 *http, struct http2_stream *stream, uint32_t code)
{
	nghttp2_submit_rst_stream(http->session, NGHTTP2_FLAG_NONE, stream->id, code);
	stream->reset = true;
}

static void send_reply(struct http2 *http, struct http2_stream *stream)
{
	const struct reply *reply = &stream->request->reply;
	if (stream->head_sent) {
		/* nghttp2 asks for no data while the peer's window is shut. */
		if (reply->output.length == 0 && reply->state == REPLY_BROKEN)
			reset_stream(http, stream, NGHTTP2_INTERNAL_ERROR);
		else if (reply->output.length > 0 || reply->state != REPLY_OPEN)
			nghttp2_session_resume_data(http->session, stream->id);
		return;
	}
	if (request_take_continue(stream->request)) {
		nghttp2_nv status = field(":status", "100");
		nghttp2_submit_headers(http->session, NGHTTP2_FLAG_NONE, stream->id, NULL, &status,
				       1, NULL);
	}
	if (reply->status != 0)
		send_head(http, stream);
	else if (reply->state == REPLY_BROKEN)
		reset_stream(http, stream, NGHTTP2_INTERNAL_ERROR);
}

static void deliver(struct http2 *http, struct http2_stream *stream)
{
	struct http_request *request = stream->request;
	size_t used = request_deliver(request);
	if (used == 0 || request->body_complete)
		return;
	nghttp2_session_consume_stream(http->session, stream->id, used);
	if (request->reply.state != REPLY_OPEN) {
		stream->unwanted_bytes += used;
	} else if (!stream->wide && http->wide_streams < WIDE_STREAMS_MAX) {
		stream->wide = true;
		http->wide_streams++;
		nghttp2_session_set_local_window_size(http->session, NGHTTP2_FLAG_NONE, stream->id,
						      WIDE_WINDOW);
	}
}

static void serve_stream(struct http2 *http, struct http2_stream *stream)
{
	struct connection *connection = http->connection;
	const struct reply *reply = &stream->request->reply;
	deliver(http, stream);
	bool body_stalled = request_check_body_deadline(stream->request);
	send_reply(http, stream);

	bool reply_sent = nghttp2_session_get_stream_local_close(http->session, stream->id) == 1;
	if (reply_sent && (body_stalled || stream->unwanted_bytes > UNWANTED_BODY_MAX))
		reset_stream(http, stream, NGHTTP2_NO_ERROR);
	else if (reply->output.length > 0 &&
		 connection_is_overdue(connection, reply->output_moved_ms,
				       connection->settings->idle_timeout_ms))
		reset_stream(http, stream, NGHTTP2_CANCEL);
}

static void serve_streams(struct http2 *http)
{
	struct connection *connection = http->connection;
	size_t queued = 0;
	struct http2_stream *stream;
	TAILQ_FOREACH (stream, &http->streams, entry) {
		if (!stream->head_complete) {
			/* No other frame may come before the rest of it, so all is stuck. */
			if (connection_is_overdue(connection, stream->request->started_ms,
						  connection->settings->read_timeout_ms))
				nghttp2_session_terminate_session(http->session,
								  NGHTTP2_ENHANCE_YOUR_CALM);
			continue;
		}
		if (!stream->dispatched && queued < QUEUED_REPLY_BYTES_MAX) {
			stream->dispatched = true;
			request_dispatch(stream->request);
		}
		if (stream->dispatched && !stream->reset)
			serve_stream(http, stream);
		if (stream->request->reply.state != REPLY_OPEN)
			queued += stream->request->reply.output.length;
	}
}

static bool can_receive(struct http2 *http)
{
	return nghttp2_session_get_outbound_queue_size(http->session) < QUEUED_FRAMES_MAX;
}

/* Returns -1 for an error that nghttp2 does not deal with by itself. */
static int receive_frames(struct http2 *http)
{
	struct buf *input = stream_input(http->connection->stream);
	if (input->length == 0)
		return 0;
	ssize_t result = nghttp2_session_mem_recv(http->session, input->data, input->length);
	buf_free(input);
	return result < 0 ? -1 : 0;
}

static void send_frames(struct http2 *http)
{
	struct stream *socket = http->connection->stream;
	while (stream_backlog(socket) < CONNECTION_BUFFER_FULL) {
		const uint8_t *data;
		ssize_t length = nghttp2_session_mem_send(http->session, &data);
		if (length < 0)
			connection_drop(http->connection);
		if (length <= 0)
			return;
		buf_append(stream_output(socket), data, (size_t)length);
	}
}

static bool should_go_away(struct http2 *http)
{
	struct connection *connection = http->connection;
	if (connection->stopping)
		return true;
	if (!TAILQ_EMPTY(&http->streams))
		return connection->over_limit;
	return connection_is_overdue(connection, http->idle_since_ms,
				     connection->settings->idle_timeout_ms);
}

static void serve(struct connection *connection)
{
	struct http2 *http = connection->state;
	nghttp2_session *session = http->session;
	bool failed = receive_frames(http) < 0;
	if (failed)
		nghttp2_session_terminate_session(session, NGHTTP2_PROTOCOL_ERROR);
	else
		serve_streams(http);
	if (!http->going_away && should_go_away(http)) {
		http->going_away = true;
		nghttp2_submit_goaway(session, NGHTTP2_FLAG_NONE,
				      nghttp2_session_get_last_proc_stream_id(session),
				      NGHTTP2_NO_ERROR, NULL, 0);
	}
	send_frames(http);
	stream_set_reading(connection->stream, can_receive(http));
	if (failed || connection->input_ended ||
	    (!nghttp2_session_want_read(session) && !nghttp2_session_want_write(session)))
		connection_finish(connection, connection->settings->read_timeout_ms);
}

static void release(void *state)
{
	struct http2 *http = state;
	nghttp2_session_del(http->session);
	while (!TAILQ_EMPTY(&http->streams))
		free_stream(http, TAILQ_FIRST(&http->streams));
	free(http);
}

static nghttp2_session *new_session(struct http2 *http)
{
	nghttp2_session_callbacks *callbacks;
	nghttp2_option *options;
	nghttp2_session *session;
	if (nghttp2_session_callbacks_new(&callbacks) != 0 || nghttp2_option_new(&options) != 0)
		abort(); /* out of memory */
	nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
	nghttp2_option_set_no_auto_window_update(options, 1);
	nghttp2_option_set_no_closed_streams(options, 1);
	if (nghttp2_session_server_new2(&session, callbacks, http, options) != 0)
		abort();
	nghttp2_option_del(options);
	nghttp2_session_callbacks_del(callbacks);
	return session;
}

void http2_start(struct connection *connection)
{
	static const struct protocol protocol = {serve, release};
	struct http2 *http = mem_alloc(sizeof *http);
	http->connection = connection;
	http->session = new_session(http);
	http->idle_since_ms = connection->now_ms;
	TAILQ_INIT(&http->streams);

	nghttp2_settings_entry settings[] = {
		{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, STREAMS_MAX},
		{NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE,
		 (uint32_t)connection->settings->header_bytes_max},
	};
	nghttp2_submit_settings(http->session, NGHTTP2_FLAG_NONE, settings, COUNT(settings));
	nghttp2_session_set_local_window_size(http->session, NGHTTP2_FLAG_NONE, 0,
					      CONNECTION_WINDOW);
	connection_switch(connection, &protocol, http);
}
