#include "base/net/websocket_bridge.h"

#include "base/fd.h"
#include "base/net/loop.h"
#include "base/unix_socket.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#define BACKLOG_MAX (256 * KIB)
#define REFUSAL_BYTES_MAX (64 * KIB)
/* Leaves room for our own names in a socket address. */
#define TMPDIR_LENGTH_MAX 72

struct websocket_bridge {
	const struct websocket_bridge_events *events;
	void *context;
	struct http_client *client;
	char *target;
	char *headers;
	uint64_t silence_ms;
	struct timer *silence;
	struct stream *library;
	struct http_reader *handshake; /* until the library's request is whole */
	struct http_call *call;
	int status;
	struct buf refusal;
	struct stream *server;
	bool paused;
	bool server_ended;
};

static void report_failure(struct websocket_bridge *bridge, const char *reason)
{
	struct error err;
	fail(&err, E_UNAVAILABLE, "%s", reason);
	bridge->events->failed(bridge->context, &err);
}

static void on_silence(void *context)
{
	report_failure(context, "the server has stopped answering");
}

static void update_flow(void *context)
{
	struct websocket_bridge *bridge = context;
	if (bridge->server == NULL)
		return;
	size_t inward = stream_backlog(bridge->library);
	bool listening = !bridge->paused && inward < BACKLOG_MAX && !bridge->server_ended;
	stream_set_reading(bridge->server, listening);
	stream_set_reading(bridge->library,
			   bridge->server_ended || stream_backlog(bridge->server) < BACKLOG_MAX);
	if (!listening)
		timer_stop(bridge->silence);
	else if (!timer_is_running(bridge->silence))
		timer_start(bridge->silence, bridge->silence_ms);
	if (bridge->server_ended && inward == 0)
		shutdown(stream_fd(bridge->library), SHUT_WR);
}

static void relay(struct buf *input, struct stream *destination)
{
	struct buf *output = stream_output(destination);
	buf_append(output, input->data, input->length);
	buf_consume(input, input->length);
}

static void on_server_readable(void *context, struct buf *input)
{
	struct websocket_bridge *bridge = context;
	relay(input, bridge->library);
	timer_stop(bridge->silence);
	update_flow(bridge);
}

static void on_server_ended(void *context, int error)
{
	struct websocket_bridge *bridge = context;
	bridge->server_ended = true;
	update_flow(bridge);
}

static void on_head(void *context, const struct http_head *head)
{
	struct websocket_bridge *bridge = context;
	const char *accept = http_headers_get(&head->headers, "sec-websocket-accept");
	bridge->status = head->status;
	if (head->status == 101)
		buf_printf(stream_output(bridge->library),
			   "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n"
			   "Connection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
			   accept == NULL ? "" : accept);
}

static void on_refusal_body(void *context, const uint8_t *data, size_t length)
{
	struct buf *refusal = &((struct websocket_bridge *)context)->refusal;
	buf_append(refusal, data, MIN(length, REFUSAL_BYTES_MAX - refusal->length));
}

static void on_upgraded(void *context, struct stream *stream)
{
	static const struct stream_events events = {
		.readable = on_server_readable, .sent = update_flow, .ended = on_server_ended};
	struct websocket_bridge *bridge = context;
	bridge->call = NULL;
	bridge->server = stream;
	stream_hand_over(stream, &events, bridge);
	on_server_readable(bridge, stream_input(stream));
}

static void on_not_upgraded(void *context, const struct error *err)
{
	struct websocket_bridge *bridge = context;
	bridge->call = NULL;
	if (err != NULL)
		bridge->events->failed(bridge->context, err);
	else
		bridge->events->refused(bridge->context, bridge->status, &bridge->refusal);
}

static void request_upgrade(struct websocket_bridge *bridge, const char *key)
{
	static const struct http_call_events events = {.head = on_head,
						       .body = on_refusal_body,
						       .upgraded = on_upgraded,
						       .done = on_not_upgraded};
	auto_free char *headers =
		mem_printf("%sUpgrade: websocket\r\nConnection: Upgrade\r\n"
			   "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n",
			   bridge->headers, key);
	struct http_call_request request = {.method = "GET",
					    .target = bridge->target,
					    .headers = headers,
					    .silence_ms = bridge->silence_ms};
	bridge->call = http_call_start(bridge->client, &request, &events, bridge);
}

static void read_handshake(struct websocket_bridge *bridge, struct buf *input)
{
	struct error err;
	auto_buf struct buf body = {0};
	enum http_parsed parsed;
	do
		parsed = http_parse(bridge->handshake, input, &body, &err);
	while (parsed == HTTP_PARSED_HEAD);
	if (parsed == HTTP_PARSED_ERROR)
		bridge->events->failed(bridge->context, &err);
	if (parsed != HTTP_PARSED_END)
		return;
	const struct http_head *head = http_reader_head(bridge->handshake);
	request_upgrade(bridge, http_headers_get(&head->headers, "sec-websocket-key"));
	http_reader_free(bridge->handshake);
	bridge->handshake = NULL;
}

static void on_library_readable(void *context, struct buf *input)
{
	struct websocket_bridge *bridge = context;
	if (bridge->handshake != NULL) {
		read_handshake(bridge, input);
	} else if (bridge->server == NULL || bridge->server_ended) {
		buf_consume(input, input->length);
	} else {
		relay(input, bridge->server);
		update_flow(bridge);
	}
}

static void on_library_ended(void *context, int error)
{
	report_failure(context, "the connection to the server broke");
}

/* The socket's name exists only during this call, in a directory that nobody else can enter. */
static int accept_library(const struct websocket_bridge_events *events, void *context,
			  struct error *err)
{
	const char *parent = getenv("TMPDIR");
	if (parent == NULL || parent[0] != '/' || strlen(parent) > TMPDIR_LENGTH_MAX)
		parent = "/tmp";
	auto_free char *directory = mem_printf("%s/sandbar-XXXXXX", parent);
	if (mkdtemp(directory) == NULL)
		return fail_errno(err, "TMPDIR must name a writable directory, unlike %s", parent);
	auto_free char *path = mem_printf("%s/socket", directory);
	auto_fd int listener = unix_listen(path, err);
	int fd = -1;
	if (listener >= 0 && events->connect(context, path, err) == 0) {
		fd = accept(listener, NULL, NULL);
		if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fd_set_nonblocking(fd) < 0) {
			fail_errno(err, "libwebsockets did not connect to %s", path);
			fd_close(&fd);
		}
	}
	unlink(path);
	rmdir(directory);
	return fd;
}

struct websocket_bridge *websocket_bridge_open(struct http_client *client,
					       const struct http_call_request *request,
					       const struct websocket_bridge_events *events,
					       void *context, struct error *err)
{
	static const struct stream_events library_events = {
		.readable = on_library_readable, .sent = update_flow, .ended = on_library_ended};
	int fd = accept_library(events, context, err);
	if (fd < 0)
		return NULL;
	struct websocket_bridge *bridge = mem_alloc(sizeof *bridge);
	*bridge = (struct websocket_bridge){
		.events = events,
		.context = context,
		.client = client,
		.target = mem_strdup(request->target),
		.headers = mem_strdup(request->headers),
		.silence_ms = request->silence_ms,
		.silence = timer_new(on_silence, bridge),
		.library = stream_open(fd, &library_events, bridge),
		.handshake = http_reader_new(HTTP_PARSE_REQUESTS, 4 * KIB),
	};
	return bridge;
}

void websocket_bridge_set_reading(struct websocket_bridge *bridge, bool reading)
{
	bridge->paused = !reading;
	update_flow(bridge);
}

void websocket_bridge_close(struct websocket_bridge *bridge)
{
	if (bridge == NULL)
		return;
	http_call_cancel(bridge->call);
	stream_close(bridge->library);
	stream_close(bridge->server);
	http_reader_free(bridge->handshake);
	timer_free(bridge->silence);
	buf_free(&bridge->refusal);
	free(bridge->target);
	free(bridge->headers);
	free(bridge);
}
