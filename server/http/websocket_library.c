#include "server/http/websocket_library.h"

#include "base/log.h"
#include "server/http/websocket.h"

#include <string.h>
#include <sys/resource.h>
#include <uv.h>

/* Every socket keeps a buffer of this size, and is read in pieces of it. */
#define RECEIVE_BUFFER_SIZE (16 * KIB)
#define DESCRIPTOR_TABLE_MAX (128 * KIB)
#define STOP_CHECK_MS 1

static struct {
	struct lws_context *context; /* the library clears it when it has freed it */
	struct lws_vhost *host;

	/* For the length of one websocket_library_adopt. */
	const struct websocket_handshake *handshake;
	struct websocket *adopting;

	struct timer *stop_timer;
	loop_fn *stopped;
} library;

static int add_reply_headers(struct lws_process_html_args *room)
{
	const struct buf *headers = &library.handshake->reply_headers;
	if (headers->length + strlen("\r\n") >= (size_t)room->max_len)
		return -1;
	room->p = mempcpy(room->p, headers->data, headers->length);
	return 0;
}

static int on_event(struct lws *wire, enum lws_callback_reasons reason, void *user, void *data,
		    size_t length)
{
	struct websocket *socket = wire == NULL ? NULL : lws_get_opaque_user_data(wire);
	switch (reason) {
	case LWS_CALLBACK_ADD_HEADERS:
		return library.handshake == NULL ? -1 : add_reply_headers(data);
	case LWS_CALLBACK_ESTABLISHED:
		lws_set_opaque_user_data(wire, library.adopting);
		if (library.adopting != NULL)
			websocket_on_open(library.adopting, wire);
		return 0;
	case LWS_CALLBACK_RECEIVE:
		if (socket != NULL)
			websocket_on_fragment(socket, data, length);
		return 0;
	case LWS_CALLBACK_RECEIVE_PONG:
		if (socket != NULL)
			websocket_on_pong(socket, data, length);
		return 0;
	case LWS_CALLBACK_SERVER_WRITEABLE:
		return socket == NULL ? -1 : websocket_on_writable(socket);
	case LWS_CALLBACK_CLOSED:
		lws_set_opaque_user_data(wire, NULL); /* this may come twice */
		if (socket != NULL)
			websocket_on_closed(socket);
		return 0;
	default:
		return 0;
	}
}

/* The library looks at input that it has set aside only when one of its own handles fires. */
static void nudge(void)
{
	lws_cancel_service(library.context);
}

void websocket_library_adopt(int fd, const struct websocket_handshake *handshake,
			     struct websocket *socket)
{
	library.handshake = handshake;
	library.adopting = socket;
	struct lws *wire = lws_adopt_socket_vhost_readbuf(
		library.host, fd, (const char *)handshake->request.data, handshake->request.length);
	library.handshake = NULL;
	library.adopting = NULL;
	nudge();
	if (wire != NULL && lws_get_opaque_user_data(wire) == NULL)
		websocket_library_drop(wire);
}

void websocket_library_drop(struct lws *wire)
{
	/* Asked to close, the library would first wait for its output to drain. */
	lws_set_opaque_user_data(wire, NULL);
	shutdown(lws_get_socket_fd(wire), SHUT_RDWR);
	websocket_library_set_reading(wire, true);
	lws_callback_on_writable(wire);
}

void websocket_library_set_reading(struct lws *wire, bool reading)
{
	lws_rx_flow_control(wire, reading);
	if (reading)
		nudge();
}

static void log_line(int level, const char *line)
{
	auto_free char *message = mem_printf("%.*s", (int)strcspn(line, "\n"), line);
	log_debug("libwebsockets", "message", message);
}

/* By default the library fills a table with an entry for every possible descriptor. Where that is
 * too much memory, it can search a list instead. */
static unsigned descriptor_list_size(size_t connections_max)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur <= DESCRIPTOR_TABLE_MAX)
		return 0;
	return (unsigned)connections_max * 2 + 16; /* it frees entries a little after we do */
}

int websocket_library_start(size_t connections_max, struct error *err)
{
	static const struct lws_protocols protocols[] = {
		{.name = "sandbar",
		 .callback = on_event,
		 .rx_buffer_size = RECEIVE_BUFFER_SIZE,
		 .tx_packet_size = WEBSOCKET_MESSAGE_MAX},
		{0},
	};
	static const lws_retry_bo_t no_pings_of_its_own = {0};
	void *loop = uv_default_loop();
	struct lws_context_creation_info info = {
		.options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS,
		.foreign_loops = &loop,
		.pcontext = &library.context,
		.port = CONTEXT_PORT_NO_LISTEN_SERVER,
		.protocols = protocols,
		.retry_and_idle_policy = &no_pings_of_its_own,
		.pt_serv_buf_size = RECEIVE_BUFFER_SIZE,
		.fd_limit_per_thread = descriptor_list_size(connections_max),
		.uid = -1,
		.gid = -1,
	};
	lws_set_log_level(LLL_ERR | LLL_WARN, log_line);
	library.context = lws_create_context(&info);
	if (library.context != NULL)
		library.host = lws_create_vhost(library.context, &info);
	if (library.host == NULL)
		return fail(err, E_UNAVAILABLE,
			    "cannot start libwebsockets on libuv; install its libuv plugin "
			    "(on Debian and Ubuntu, the package libwebsockets-evlib-uv)");
	return 0;
}

static void note_closing(uv_handle_t *handle, void *found)
{
	if (uv_is_closing(handle))
		*(bool *)found = true;
}

/* The library must be told to end more than once, and each time only after the loop has closed the
 * handles that it gave up the time before. It does not say when that is. */
static void continue_stop(void *context)
{
	if (library.context != NULL) {
		bool closing = false;
		uv_walk(uv_default_loop(), note_closing, &closing);
		if (!closing)
			lws_context_destroy(library.context);
		timer_start(library.stop_timer, STOP_CHECK_MS);
		return;
	}
	timer_free(library.stop_timer);
	library.stop_timer = NULL;
	library.host = NULL;
	library.stopped(context);
}

void websocket_library_stop(loop_fn *done, void *context)
{
	library.stopped = done;
	library.stop_timer = timer_new(continue_stop, context);
	timer_start(library.stop_timer, STOP_CHECK_MS);
}
