/* A WebSocket's queues, deadlines and closing. libwebsockets does the framing. */
#include "server/http/websocket.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/utf8.h"
#include "server/http/request_state.h"
#include "server/http/tls_bridge.h"
#include "server/http/websocket_library.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#define FINAL_CLOSE_FRAME 0x88
#define INVALID_TEXT 1007
#define SILENT_INTERVALS_MAX 3
#define PING_BATCHES 10 /* in an interval */
/* With this much output not known to be read, a late pong may only mean a slow reader. */
#define UNCONFIRMED_BYTES_MAX (64 * KIB)

struct message {
	STAILQ_ENTRY(message) entry;
	bool binary;
	struct buf bytes; /* an outgoing one comes from new_frame */
};

STAILQ_HEAD(message_queue, message);

struct websocket {
	struct connection *connection;
	const struct websocket_events *events; /* NULL once the owner has let go, or been told */
	void *context;
	struct websocket_handshake handshake;
	struct lws *wire;
	bool wire_closed;
	int lingering_fd; /* the socket, saved from the library's abrupt close */

	struct buf fragments;
	struct message_queue incoming;
	bool paused;
	bool reading;

	struct message_queue outgoing;
	size_t outgoing_bytes;
	bool owes_writable;
	int close_code; /* 0 while open */
	const char *close_reason;
	bool close_sent;

	int64_t heard_ms;
	int64_t pinged_ms;
	int64_t output_moved_ms;
	bool ping_due;
	/* A ping carries sent_bytes, so its pong tells how much the peer has read. */
	uint64_t sent_bytes;
	uint64_t confirmed_bytes;
};

static void push_message(struct message_queue *queue, bool binary, struct buf bytes)
{
	struct message *message = mem_alloc(sizeof *message);
	*message = (struct message){.binary = binary, .bytes = bytes};
	STAILQ_INSERT_TAIL(queue, message, entry);
}

static void drop_first_message(struct message_queue *queue)
{
	struct message *message = STAILQ_FIRST(queue);
	STAILQ_REMOVE_HEAD(queue, entry);
	buf_free(&message->bytes);
	free(message);
}

static void drop_messages(struct message_queue *queue)
{
	while (!STAILQ_EMPTY(queue))
		drop_first_message(queue);
}

/* The library wants room before the payload, for the frame's header. */
static struct buf new_frame(size_t payload_length)
{
	struct buf frame = {0};
	buf_reserve(&frame, LWS_PRE + payload_length);
	frame.length = LWS_PRE;
	return frame;
}

static int write_frame(struct websocket *socket, struct buf *frame, int kind)
{
	return lws_write(socket->wire, frame->data + LWS_PRE, frame->length - LWS_PRE, kind);
}

struct websocket *websocket_accept(struct http_request *request,
				   const struct websocket_events *events, void *context)
{
	struct websocket *socket = mem_alloc(sizeof *socket);
	socket->connection = request->connection;
	socket->events = events;
	socket->context = context;
	socket->lingering_fd = -1;
	socket->reading = true;
	STAILQ_INIT(&socket->incoming);
	STAILQ_INIT(&socket->outgoing);
	websocket_handshake_prepare(&socket->handshake, request);
	request->upgrade = socket;
	request->reply.status = 101;
	http_end(request);
	return socket;
}

bool websocket_send(struct websocket *socket, bool binary, const void *prefix, size_t prefix_length,
		    const void *data, size_t length)
{
	if (socket->wire_closed || socket->close_code != 0)
		return false; /* `closed` is on its way */
	struct buf bytes = new_frame(prefix_length + length);
	buf_append(&bytes, prefix, prefix_length);
	buf_append(&bytes, data, length);
	if (STAILQ_EMPTY(&socket->outgoing))
		socket->output_moved_ms = clock_steady_ms();
	push_message(&socket->outgoing, binary, bytes);
	socket->outgoing_bytes += bytes.length;
	connection_wake(socket->connection);
	if (socket->outgoing_bytes < CONNECTION_BUFFER_FULL)
		return true;
	socket->owes_writable = true;
	return false;
}

void websocket_pause(struct websocket *socket, bool paused)
{
	socket->paused = paused;
	connection_wake(socket->connection);
}

static void begin_close(struct websocket *socket, int code, const char *reason)
{
	if (socket->close_code != 0)
		return;
	socket->close_code = code;
	socket->close_reason = reason;
	connection_wake(socket->connection);
}

void websocket_close(struct websocket *socket, enum websocket_close_code code)
{
	socket->events = NULL;
	begin_close(socket, code, "");
	connection_wake(socket->connection);
}

void websocket_on_open(struct websocket *socket, struct lws *wire)
{
	socket->wire = wire;
}

/* The library has found a protocol error, and sends the close frame for that itself. */
static bool library_is_closing(const struct websocket *socket)
{
	return lws_get_close_length(socket->wire) > 0;
}

void websocket_on_fragment(struct websocket *socket, const void *data, size_t length)
{
	struct buf *fragments = &socket->fragments;
	socket->heard_ms = clock_steady_ms();
	if (socket->close_code != 0 || library_is_closing(socket))
		return;
	if (fragments->length + length > WEBSOCKET_MESSAGE_MAX) {
		begin_close(socket, WEBSOCKET_TOO_BIG, "a message is longer than 1 MiB; split it");
		return;
	}
	buf_append(fragments, data, length);
	if (!lws_is_final_fragment(socket->wire))
		return;
	bool binary = lws_frame_is_binary(socket->wire);
	if (!binary && !utf8_is_valid(buf_text(fragments), fragments->length)) {
		begin_close(socket, INVALID_TEXT, "a text message is not valid UTF-8");
		return;
	}
	push_message(&socket->incoming, binary, buf_take(fragments));
	connection_wake(socket->connection);
}

static bool is_behind(const struct websocket *socket)
{
	return socket->sent_bytes - socket->confirmed_bytes > UNCONFIRMED_BYTES_MAX;
}

void websocket_on_pong(struct websocket *socket, const uint8_t *data, size_t length)
{
	bool was_behind = is_behind(socket);
	socket->heard_ms = clock_steady_ms();
	if (length == sizeof(uint64_t))
		socket->confirmed_bytes = MIN(load_u64(data), socket->sent_bytes);
	/* Otherwise it only puts deadlines off, which the connection's timer will find. */
	if (was_behind)
		connection_wake(socket->connection);
}

static int write_ping(struct websocket *socket)
{
	auto_buf struct buf frame = new_frame(sizeof(uint64_t));
	buf_append_u64(&frame, socket->sent_bytes);
	socket->ping_due = false;
	return write_frame(socket, &frame, LWS_WRITE_PING);
}

/* Not lws_close_reason: on libuv, some builds of the library close without sending that.
 * The library has no other call for a close frame. */
static int write_close(struct websocket *socket)
{
	auto_buf struct buf frame = new_frame(0);
	buf_append_u8(&frame, FINAL_CLOSE_FRAME);
	buf_append_u8(&frame, (uint8_t)(sizeof(uint16_t) + strlen(socket->close_reason)));
	buf_append_u8(&frame, (uint8_t)(socket->close_code >> 8));
	buf_append_u8(&frame, (uint8_t)socket->close_code);
	buf_append_text(&frame, socket->close_reason);
	socket->close_sent = true;
	return write_frame(socket, &frame, LWS_WRITE_RAW);
}

static int write_message(struct websocket *socket)
{
	struct message *message = STAILQ_FIRST(&socket->outgoing);
	int result = write_frame(socket, &message->bytes,
				 message->binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT);
	socket->outgoing_bytes -= message->bytes.length;
	socket->sent_bytes += message->bytes.length;
	socket->output_moved_ms = clock_steady_ms();
	drop_first_message(&socket->outgoing);
	return result;
}

int websocket_on_writable(struct websocket *socket)
{
	if (socket->close_sent || library_is_closing(socket))
		return -1;
	if (socket->close_code != 0 && STAILQ_EMPTY(&socket->outgoing)) {
		connection_wake(socket->connection);
		return write_close(socket) >= 0 && lws_partial_buffered(socket->wire) ? 0 : -1;
	}
	if (socket->ping_due && write_ping(socket) < 0)
		return -1;
	while (!STAILQ_EMPTY(&socket->outgoing) && !lws_partial_buffered(socket->wire))
		if (write_message(socket) < 0)
			return -1;
	connection_wake(socket->connection);
	return 0;
}

void websocket_on_closed(struct websocket *socket)
{
	socket->lingering_fd = fcntl(lws_get_socket_fd(socket->wire), F_DUPFD_CLOEXEC, 0);
	if (socket->lingering_fd >= 0)
		shutdown(socket->lingering_fd, SHUT_WR);
	socket->wire = NULL;
	socket->wire_closed = true;
	socket->heard_ms = clock_steady_ms();
	connection_wake(socket->connection);
}

static void tell_closed(struct websocket *socket)
{
	const struct websocket_events *events = socket->events;
	socket->events = NULL;
	if (events != NULL)
		events->closed(socket->context);
}

static void deliver(struct websocket *socket)
{
	while (socket->events != NULL && !socket->paused && !STAILQ_EMPTY(&socket->incoming)) {
		struct message *message = STAILQ_FIRST(&socket->incoming);
		socket->events->message(socket->context, message->binary,
					(const uint8_t *)buf_text(&message->bytes),
					message->bytes.length);
		drop_first_message(&socket->incoming);
	}
	if (socket->close_code != 0)
		tell_closed(socket);
	if (socket->events == NULL) {
		drop_messages(&socket->incoming);
	} else if (socket->owes_writable && socket->outgoing_bytes < CONNECTION_BUFFER_FULL) {
		socket->owes_writable = false;
		socket->events->writable(socket->context);
	}
}

/* A paused socket is read until a message is waiting, so that it still hears pongs. */
static void update_reading(struct websocket *socket)
{
	bool reading = STAILQ_EMPTY(&socket->incoming);
	if (!socket->reading)
		socket->heard_ms = socket->connection->now_ms; /* that silence was our doing */
	if (reading != socket->reading)
		websocket_library_set_reading(socket->wire, reading);
	socket->reading = reading;
}

static bool is_unresponsive(struct websocket *socket)
{
	struct connection *connection = socket->connection;
	const struct http_settings *settings = connection->settings;
	if (!STAILQ_EMPTY(&socket->outgoing) || lws_partial_buffered(socket->wire))
		return connection_is_overdue(connection, socket->output_moved_ms,
					     settings->idle_timeout_ms);
	if (!socket->reading)
		return false;
	if (is_behind(socket))
		return connection_is_overdue(connection,
					     MAX(socket->heard_ms, socket->output_moved_ms),
					     settings->idle_timeout_ms);
	return connection_is_overdue(connection, socket->heard_ms,
				     SILENT_INTERVALS_MAX * settings->ping_interval_ms);
}

/* A ping comes a little early, so that those of many sockets share one waking of the server. */
static bool is_time_to_ping(struct websocket *socket)
{
	struct connection *connection = socket->connection;
	uint64_t interval_ms = connection->settings->ping_interval_ms;
	int64_t since_ms = MAX(socket->pinged_ms, socket->reading ? socket->heard_ms : 0);
	since_ms -= since_ms % (int64_t)MAX(interval_ms / PING_BATCHES, 1);
	return connection_is_overdue(connection, since_ms, interval_ms);
}

static void schedule_ping(struct websocket *socket)
{
	if (!is_time_to_ping(socket))
		return;
	socket->pinged_ms = socket->connection->now_ms;
	is_time_to_ping(socket); /* sets the next one's deadline */
	/* Asking whether an idle socket is writable takes five times the system calls. */
	if (socket->close_code != 0 || library_is_closing(socket) ||
	    lws_partial_buffered(socket->wire))
		socket->ping_due = true;
	else if (write_ping(socket) < 0)
		connection_drop(socket->connection);
}

/* What the peer sent before it closed is still delivered, if the owner resumes in time. */
static void serve_closed(struct websocket *socket)
{
	struct connection *connection = socket->connection;
	uint64_t idle_timeout_ms = connection->settings->idle_timeout_ms;
	if (!STAILQ_EMPTY(&socket->incoming) &&
	    !connection_is_overdue(connection, socket->heard_ms, idle_timeout_ms))
		return;
	if (socket->lingering_fd < 0) {
		connection_drop(connection);
		return;
	}
	connection_attach(connection, fd_take(&socket->lingering_fd));
	connection_finish(connection, idle_timeout_ms);
}

static void serve(struct connection *connection)
{
	struct websocket *socket = connection->state;
	if (connection->stopping)
		begin_close(socket, WEBSOCKET_GOING_AWAY, "the server is stopping");
	deliver(socket);
	if (socket->wire == NULL) {
		serve_closed(socket);
		return;
	}
	update_reading(socket);
	schedule_ping(socket);
	if (is_unresponsive(socket))
		connection_drop(connection);
	else if (socket->ping_due || socket->close_code != 0 || !STAILQ_EMPTY(&socket->outgoing))
		lws_callback_on_writable(socket->wire);
}

void websocket_abandon(struct websocket *socket)
{
	if (socket->wire != NULL)
		websocket_library_drop(socket->wire);
	tell_closed(socket);
	fd_close(&socket->lingering_fd);
	websocket_handshake_free(&socket->handshake);
	buf_free(&socket->fragments);
	drop_messages(&socket->incoming);
	drop_messages(&socket->outgoing);
	free(socket);
}

static void release(void *state)
{
	websocket_abandon(state);
}

void websocket_start(struct connection *connection, struct websocket *socket)
{
	static const struct protocol protocol = {serve, release};
	connection_switch(connection, &protocol, socket);
	const struct buf *early_frames = stream_input(connection->stream);
	buf_append(&socket->handshake.request, early_frames->data, early_frames->length);
	int fd = -1;
	if (connection->is_tls)
		connection->bridge = tls_bridge_open(connection->stream, &fd);
	else
		fd = stream_detach(connection->stream);
	connection->stream = NULL;
	connection->input_ended = false;
	socket->heard_ms = socket->pinged_ms = socket->output_moved_ms = connection->now_ms;
	if (fd >= 0)
		websocket_library_adopt(fd, &socket->handshake, socket);
	websocket_handshake_free(&socket->handshake);
}
