#include "tests/e2e/http/wire.h"

#include <sys/param.h>

#define HEADERS_MAX 16

static struct reply *complete(struct reply *reply)
{
	reply->text = buf_text(&reply->body);
	reply->json = scratch_json(json_loads(reply->text, 0, NULL));
	return reply;
}

struct reply *wire_read_reply(struct raw *raw)
{
	struct reply *reply = scratch_alloc(sizeof *reply);
	const char *head = raw_read_through(raw, "\r\n\r\n");
	require(strstr(head, "HTTP/1.1 ") == head, "%.200s", head);
	reply->status = (int)strtol(head + strlen("HTTP/1.1 "), NULL, 10);
	buf_append_text(&reply->headers, head);
	buf_text(&reply->headers);
	const char *declared = reply_header(reply, "content-length");
	size_t length = declared == NULL ? 0 : strtoul(declared, NULL, 10);
	require(raw_fill(raw, length), "the body of %s is cut short", head);
	buf_append(&reply->body, raw->input.data, length);
	buf_consume(&raw->input, length);
	return complete(reply);
}

struct reply *wire_ask(const char *request)
{
	struct raw *raw = raw_connect();
	raw_send_text(raw, request);
	struct reply *reply = wire_read_reply(raw);
	raw_close(raw);
	return reply;
}

void wire_assert_alive(struct raw *raw)
{
	raw_send_head(raw, "GET", "/healthz", "");
	assert_status(wire_read_reply(raw), 200);
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
		     void *context)
{
	struct h2_stream *stream =
		nghttp2_session_get_stream_user_data(session, frame->hd.stream_id);
	if (strcmp((const char *)name, ":status") == 0)
		stream->reply.status = (int)strtol((const char *)value, NULL, 10);
	return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t id, const uint8_t *data,
		   size_t length, void *context)
{
	struct h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
	buf_append(&stream->reply.body, data, length);
	if (stream->stalled)
		stream->unconsumed += length;
	else
		nghttp2_session_consume_stream(session, id, length);
	return nghttp2_session_consume_connection(session, length);
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct h2 *h2 = context;
	if (frame->hd.type == NGHTTP2_GOAWAY) {
		h2->told_to_go_away = true;
		h2->go_away_code = frame->goaway.error_code;
	}
	return 0;
}

static int on_stream_closed(nghttp2_session *session, int32_t id, uint32_t code, void *context)
{
	struct h2_stream *stream = nghttp2_session_get_stream_user_data(session, id);
	stream->closed = true;
	stream->reset_code = code;
	complete(&stream->reply);
	return 0;
}

struct h2 *h2_connect(void)
{
	struct h2 *h2 = scratch_alloc(sizeof *h2);
	h2->raw = raw_connect();
	nghttp2_session_callbacks *callbacks = NULL;
	nghttp2_option *options = NULL;
	require(nghttp2_session_callbacks_new(&callbacks) == 0 &&
		nghttp2_option_new(&options) == 0);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
	nghttp2_option_set_no_auto_window_update(options, 1);
	nghttp2_option_set_max_send_header_block_length(options, MIB);
	require(nghttp2_session_client_new2(&h2->session, callbacks, h2, options) == 0);
	nghttp2_option_del(options);
	nghttp2_session_callbacks_del(callbacks);
	nghttp2_submit_settings(h2->session, NGHTTP2_FLAG_NONE, NULL, 0);
	return h2;
}

static ssize_t upload(nghttp2_session *session, int32_t id, uint8_t *into, size_t room,
		      uint32_t *flags, nghttp2_data_source *source, void *context)
{
	struct h2_stream *stream = source->ptr;
	size_t length = MIN(room, stream->upload_left);
	memset(into, 'x', length);
	stream->upload_left -= length;
	if (stream->upload_left == 0 && !stream->upload_stays_open)
		*flags |= NGHTTP2_DATA_FLAG_EOF;
	return length == 0 ? NGHTTP2_ERR_DEFERRED : (ssize_t)length;
}

static nghttp2_nv field(const char *name, const char *value)
{
	return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), 0};
}

struct h2_stream *h2_request(struct h2 *h2, const char *method, const char *path,
			     const char *const *headers, size_t body_length)
{
	nghttp2_nv fields[HEADERS_MAX] = {
		field(":method", method),
		field(":scheme", "http"),
		field(":authority", text("127.0.0.1:%d", server.port)),
		field(":path", path),
		field("authorization", text("Bearer %s", server.token)),
	};
	size_t count = 5;
	for (; headers != NULL && *headers != NULL; headers += 2) {
		require(count < HEADERS_MAX);
		fields[count++] = field(headers[0], headers[1]);
	}
	struct h2_stream *stream = scratch_alloc(sizeof *stream);
	stream->upload_left = body_length;
	nghttp2_data_provider body = {.source.ptr = stream, .read_callback = upload};
	stream->id = nghttp2_submit_request(h2->session, NULL, fields, count,
					    body_length > 0 ? &body : NULL, stream);
	require(stream->id > 0);
	return stream;
}

void h2_exchange(struct h2 *h2)
{
	const uint8_t *data;
	for (ssize_t length; (length = nghttp2_session_mem_send(h2->session, &data)) > 0;)
		raw_send(h2->raw, data, (size_t)length);
	struct buf *input = &h2->raw->input;
	require(raw_fill(h2->raw, 1), "the server closed the connection");
	require(nghttp2_session_mem_recv(h2->session, input->data, input->length) >= 0);
	buf_consume(input, input->length);
}

struct reply *h2_finish(struct h2 *h2, struct h2_stream *stream)
{
	stream->stalled = false;
	nghttp2_session_consume_stream(h2->session, stream->id, stream->unconsumed);
	stream->unconsumed = 0;
	while (!stream->closed)
		h2_exchange(h2);
	return &stream->reply;
}
