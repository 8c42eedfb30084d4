#include "tests/torture/http2.h"

#include "base/fd.h"
#include "tests/support/wait.h"
#include "tests/torture/relay.h"

#include <nghttp2/nghttp2.h>
#include <poll.h>
#include <sys/param.h>

struct http2 {
	int fd;
	nghttp2_session *session;
	/* The request under way, or NULL. Frames of earlier streams are ignored. */
	struct transfer *transfer;
	int32_t stream;
	bool is_over, is_whole;
};

static struct transfer *transfer_of(const struct http2 *http, int32_t stream)
{
	return stream == http->stream && !http->is_over ? http->transfer : NULL;
}

static ssize_t on_send(nghttp2_session *session, const uint8_t *data, size_t length, int flags,
		       void *context)
{
	return fd_write_all(((struct http2 *)context)->fd, data, length) < 0
		       ? NGHTTP2_ERR_CALLBACK_FAILURE
		       : (ssize_t)length;
}

static ssize_t give_body(nghttp2_session *session, int32_t stream, uint8_t *into, size_t room,
			 uint32_t *flags, nghttp2_data_source *source, void *context)
{
	struct transfer *transfer = transfer_of(context, stream);
	if (transfer == NULL)
		return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
	size_t length = MIN(room, transfer->body.length);
	memcpy(into, transfer->body.data, length);
	buf_consume(&transfer->body, length);
	if (transfer->body.length == 0)
		*flags |= NGHTTP2_DATA_FLAG_EOF;
	return (ssize_t)length;
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
		     size_t name_length, const uint8_t *value, size_t value_length, uint8_t flags,
		     void *context)
{
	const struct transfer *transfer = transfer_of(context, frame->hd.stream_id);
	int64_t number = strtoll((const char *)value, NULL, 10);
	if (transfer != NULL && strcmp((const char *)name, ":status") == 0)
		transfer->client->answer.status = (int)number;
	if (transfer != NULL && strcmp((const char *)name, "sandbar-offset") == 0)
		transfer->client->answer.offset = number;
	return 0;
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *context)
{
	struct http2 *http = context;
	const struct transfer *transfer = transfer_of(http, frame->hd.stream_id);
	if (transfer == NULL)
		return 0;
	transfer->client->answer.has_head |= frame->hd.type == NGHTTP2_HEADERS;
	http->is_whole = (frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA) &&
			 (frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
	http->is_over = http->is_whole;
	return 0;
}

static int on_data(nghttp2_session *session, uint8_t flags, int32_t stream, const uint8_t *data,
		   size_t length, void *context)
{
	struct http2 *http = context;
	const struct transfer *transfer = transfer_of(http, stream);
	if (transfer != NULL)
		http->is_over = !transfer_receive(transfer, data, length);
	return 0;
}

static int on_stream_closed(nghttp2_session *session, int32_t stream, uint32_t code, void *context)
{
	struct http2 *http = context;
	http->is_over |= stream == http->stream;
	return 0;
}

static struct http2 *http2_connect(void)
{
	struct http2 *http = mem_alloc(sizeof *http);
	http->fd = loopback_connect(door.port);
	nghttp2_session_callbacks *callbacks;
	verify(nghttp2_session_callbacks_new(&callbacks) == 0, "out of memory");
	nghttp2_session_callbacks_set_send_callback(callbacks, on_send);
	nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
	nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
	nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
	nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_closed);
	verify(nghttp2_session_client_new(&http->session, callbacks, http) == 0, "out of memory");
	nghttp2_session_callbacks_del(callbacks);
	nghttp2_submit_settings(http->session, NGHTTP2_FLAG_NONE, NULL, 0);
	return http;
}

void http2_disconnect(struct client *client)
{
	if (client->http2 == NULL)
		return;
	nghttp2_session_del(client->http2->session);
	fd_close(&client->http2->fd);
	free(client->http2);
	client->http2 = NULL;
}

static void add_field(struct buf *fields, const char *name, size_t name_length, const char *value)
{
	nghttp2_nv field = {(uint8_t *)name, (uint8_t *)value, name_length, strlen(value), 0};
	buf_append(fields, &field, sizeof field);
}

static void submit(struct http2 *http, struct transfer *transfer)
{
	auto_buf struct buf fields = {0};
	const char *const pseudo[][2] = {{":method", transfer->request->method},
					 {":path", transfer->request->path},
					 {":scheme", "http"},
					 {":authority", "127.0.0.1"}};
	for (size_t i = 0; i < COUNT(pseudo); i++)
		add_field(&fields, pseudo[i][0], strlen(pseudo[i][0]), pseudo[i][1]);
	for (const char *line = buf_text(&transfer->headers); *line != '\0';
	     line += strlen(line) + 1)
		add_field(&fields, line, strcspn(line, ":"), strchr(line, ' ') + 1);
	nghttp2_data_provider body = {.read_callback = give_body};
	http->transfer = transfer;
	http->stream = nghttp2_submit_request(http->session, NULL, (nghttp2_nv *)fields.data,
					      fields.length / sizeof(nghttp2_nv),
					      transfer->body.length > 0 ? &body : NULL, NULL);
	http->is_whole = false;
	http->is_over = false;
}

/* Returns false if the connection is of no more use. */
static bool exchange(struct http2 *http, int64_t deadline)
{
	while (nghttp2_session_send(http->session) == 0) {
		int64_t left = deadline - clock_steady_ms();
		if (http->is_over || left <= 0 || !wait_for_fd(http->fd, POLLIN, (int)left))
			return true;
		uint8_t input[32 * KIB];
		ssize_t got = read(http->fd, input, sizeof input);
		if (got <= 0 || nghttp2_session_mem_recv(http->session, input, (size_t)got) < 0)
			break;
	}
	return false;
}

enum transfer_end http2_perform(struct transfer *transfer)
{
	struct client *client = transfer->client;
	if (client->http2 == NULL)
		client->http2 = http2_connect();
	struct http2 *http = client->http2;
	submit(http, transfer);
	bool is_usable =
		http->stream > 0 && exchange(http, clock_steady_ms() + transfer->timeout_ms);
	enum transfer_end end = is_usable && !http->is_over ? TRANSFER_TIMED_OUT : TRANSFER_BROKEN;
	if (http->is_whole)
		end = TRANSFER_WHOLE;
	http->transfer = NULL;
	if (is_usable && !http->is_whole) {
		nghttp2_submit_rst_stream(http->session, NGHTTP2_FLAG_NONE, http->stream,
					  NGHTTP2_CANCEL);
		is_usable = nghttp2_session_send(http->session) == 0;
	}
	if (!is_usable || !nghttp2_session_check_request_allowed(http->session))
		http2_disconnect(client);
	return end;
}
