#include "base/net/websocket_client.h"

#include "base/net/loop.h"
#include "base/net/websocket_bridge.h"

#include <libwebsockets.h>
#include <string.h>
#include <sys/queue.h>
#include <uv.h>

#define PING_INTERVAL_MS 2000
/* Longer than the server's own ping interval, since our pings can wait behind unread input. */
#define SILENCE_MS 7000
#define MESSAGE_BYTES_MAX (2 * MIB)
#define LIBRARY_BUFFER_BYTES (128 * KIB)
#define LIBRARY_CONNECTIONS_MAX 256
/* The HTTP client's deadlines come first. */
#define LIBRARY_TIMEOUT_S 600

struct outgoing {
	STAILQ_ENTRY(outgoing) entry;
	bool binary;
	size_t length;
	uint8_t bytes[]; /* LWS_PRE bytes for the library, then the message */
};

struct websocket_client {
	const struct websocket_client_events *events;
	void *context;
	struct websocket_bridge *bridge;
	struct lws *connection;
	struct timer *ping;
	STAILQ_HEAD(, outgoing) queue;
	struct buf incoming;
	bool established;
	bool ping_due;
};

static void free_client(void *context)
{
	struct websocket_client *client = context;
	while (!STAILQ_EMPTY(&client->queue)) {
		struct outgoing *message = STAILQ_FIRST(&client->queue);
		STAILQ_REMOVE_HEAD(&client->queue, entry);
		free(message);
	}
	buf_free(&client->incoming);
	free(client);
}

/* The library frees its side when it sees the bridge go. */
void websocket_client_close(struct websocket_client *client)
{
	if (client == NULL)
		return;
	if (client->connection != NULL)
		lws_set_opaque_user_data(client->connection, NULL);
	websocket_bridge_close(client->bridge);
	timer_free(client->ping);
	loop_defer(free_client, client);
}

static void on_failed(void *context, const struct error *err)
{
	struct websocket_client *client = context;
	websocket_client_close(client);
	client->events->closed(client->context, err);
}

static void on_refused(void *context, int status, const struct buf *body)
{
	struct websocket_client *client = context;
	client->events->refused(client->context, status, body);
	websocket_client_close(client);
}

static void ask_to_write(struct websocket_client *client)
{
	if (client->established && (client->ping_due || !STAILQ_EMPTY(&client->queue)))
		lws_callback_on_writable(client->connection);
}

static void on_ping_due(void *context)
{
	struct websocket_client *client = context;
	client->ping_due = true;
	ask_to_write(client);
	timer_start(client->ping, PING_INTERVAL_MS);
}

static int write_next(struct websocket_client *client)
{
	int written = 0;
	if (client->ping_due) {
		uint8_t room[LWS_PRE + 1] = {0};
		client->ping_due = false;
		written = lws_write(client->connection, room + LWS_PRE, 0, LWS_WRITE_PING);
	} else if (!STAILQ_EMPTY(&client->queue)) {
		auto_free struct outgoing *message = STAILQ_FIRST(&client->queue);
		STAILQ_REMOVE_HEAD(&client->queue, entry);
		written = lws_write(client->connection, message->bytes + LWS_PRE, message->length,
				    message->binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT);
	}
	ask_to_write(client);
	return written < 0 ? -1 : 0;
}

static void receive(struct websocket_client *client, const uint8_t *data, size_t length)
{
	struct buf *incoming = &client->incoming;
	if (length > MESSAGE_BYTES_MAX - incoming->length) {
		struct error err;
		fail(&err, E_TOO_LARGE, "the server sent a WebSocket message of over %zu bytes",
		     MESSAGE_BYTES_MAX);
		on_failed(client, &err);
		return;
	}
	buf_append(incoming, data, length);
	if (!lws_is_final_fragment(client->connection))
		return;
	client->events->message(client->context, lws_frame_is_binary(client->connection) != 0,
				incoming->data, incoming->length);
	incoming->length = 0;
}

static void on_library_closed(struct websocket_client *client)
{
	struct error err;
	fail(&err, E_UNAVAILABLE, "%s",
	     client->established ? "the connection to the server broke"
				 : "the WebSocket handshake failed");
	if (client->bridge != NULL) /* else it is still being opened, which now fails */
		on_failed(client, &err);
}

static int on_library_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
			    void *data, size_t length)
{
	struct websocket_client *client =
		connection == NULL ? NULL : lws_get_opaque_user_data(connection);
	if (client == NULL)
		return 0;
	switch (reason) {
	case LWS_CALLBACK_CLIENT_ESTABLISHED:
		client->established = true;
		timer_start(client->ping, PING_INTERVAL_MS);
		ask_to_write(client);
		return 0;
	case LWS_CALLBACK_CLIENT_WRITEABLE:
		return write_next(client);
	case LWS_CALLBACK_CLIENT_RECEIVE:
		receive(client, data, length);
		return 0;
	case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
	case LWS_CALLBACK_CLIENT_CLOSED:
	case LWS_CALLBACK_WSI_DESTROY:
		on_library_closed(client);
		return 0;
	default:
		return 0;
	}
}

/* Made on first use, without TLS, and kept. */
static struct lws_context *library_context(void)
{
	static const struct lws_protocols protocols[] = {
		{.name = "client",
		 .callback = on_library_event,
		 .rx_buffer_size = LIBRARY_BUFFER_BYTES},
		{0},
	};
	static struct lws_context *context;
	static void *loops[1];
	if (context != NULL)
		return context;
	loops[0] = uv_default_loop();
	lws_set_log_level(0, NULL);
	context = lws_create_context(&(struct lws_context_creation_info){
		.port = CONTEXT_PORT_NO_LISTEN,
		.protocols = protocols,
		.options = LWS_SERVER_OPTION_LIBUV,
		.foreign_loops = loops,
		.gid = -1,
		.uid = -1,
		.http_proxy_address = "", /* or it would follow $http_proxy */
		.fd_limit_per_thread = LIBRARY_CONNECTIONS_MAX,
		.pt_serv_buf_size = LIBRARY_BUFFER_BYTES,
		.timeout_secs = LIBRARY_TIMEOUT_S,
	});
	return context;
}

static void prepare_now(void *context)
{
	library_context();
}

static void prepare_after_sends(void *context)
{
	loop_defer(prepare_now, NULL);
}

void websocket_client_prepare(void)
{
	loop_defer(prepare_after_sends, NULL);
}

static int connect_library(void *context, const char *path, struct error *err)
{
	struct websocket_client *client = context;
	auto_free char *address = mem_printf("+%s", path);
	struct lws_client_connect_info info = {.context = library_context(),
					       .address = address,
					       .host = "bridge",
					       .path = "/",
					       .opaque_user_data = client};
	if (info.context == NULL)
		return fail(err, E_INTERNAL,
			    "libwebsockets cannot use libuv; install libwebsockets-evlib-uv");
	client->connection = lws_client_connect_via_info(&info);
	if (client->connection == NULL)
		return fail(err, E_INTERNAL, "libwebsockets cannot connect to %s", path);
	return 0;
}

struct websocket_client *websocket_client_open(struct http_client *http, const char *target,
					       const char *headers,
					       const struct websocket_client_events *events,
					       void *context, struct error *err)
{
	static const struct websocket_bridge_events bridge_events = {
		.connect = connect_library, .refused = on_refused, .failed = on_failed};
	struct websocket_client *client = mem_alloc(sizeof *client);
	client->events = events;
	client->context = context;
	client->ping = timer_new(on_ping_due, client);
	STAILQ_INIT(&client->queue);
	struct http_call_request request = {
		.target = target, .headers = headers, .silence_ms = SILENCE_MS};
	client->bridge = websocket_bridge_open(http, &request, &bridge_events, client, err);
	if (client->bridge != NULL)
		return client;
	websocket_client_close(client);
	return NULL;
}

void websocket_client_send(struct websocket_client *client, bool binary, const struct buf *message)
{
	struct outgoing *copy = mem_alloc(sizeof *copy + LWS_PRE + message->length);
	copy->binary = binary;
	copy->length = message->length;
	memcpy(copy->bytes + LWS_PRE, message->data, message->length);
	STAILQ_INSERT_TAIL(&client->queue, copy, entry);
	ask_to_write(client);
}

void websocket_client_set_reading(struct websocket_client *client, bool reading)
{
	websocket_bridge_set_reading(client->bridge, reading);
}
