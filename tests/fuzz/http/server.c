/* All that a client sends on a connection, over HTTP/1.1 or HTTP/2. The handler echoes each
 * request. Each one ends once, the connection is let go of, and what is sent over HTTP/1.1 is
 * replies. */
#include "base/net/http_parse.h"
#include "server/http/certificate.h"
#include "server/http/connection.h"
#include "server/http/tls_bridge.h"
#include "server/http/websocket.h"
#include "tests/fuzz/host/fake_loop.h"

#include <errno.h>

#define HTTP2_PREFACE "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"

static struct {
	struct buf *seen;
	size_t open_requests;
	bool has_had_head; /* whose reply only a reader that knows of it can skip */
} world;

struct echo {
	struct http_request *request;
	struct buf text;
};

static void forget(void *context)
{
	struct echo *echo = context;
	CHECK(world.open_requests-- > 0);
	buf_free(&echo->text);
	free(echo);
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	buf_append(&((struct echo *)context)->text, data, length);
}

static void on_body_end(void *context)
{
	struct echo *echo = context;
	buf_append(world.seen, echo->text.data, echo->text.length);
	http_set_header(echo->request, "Echo", "%s", buf_text(&echo->text));
	http_begin(echo->request, 200, "text/plain", -1);
	http_write(echo->request, echo->text.data, echo->text.length);
	http_end(echo->request);
	forget(echo);
}

static void handle(struct http_request *request)
{
	static const struct http_request_events events = {
		.body = on_body, .body_end = on_body_end, .aborted = forget};
	CHECK(http_path(request)[0] == '/' && strpbrk(http_path(request), "?#\r\n ") == NULL);
	struct error err;
	if (strcmp(http_path(request), "/early") == 0 && websocket_check(request, &err) < 0) {
		http_reply_error(request, &err);
		return;
	}
	struct echo *echo = mem_alloc(sizeof *echo);
	echo->request = request;
	world.open_requests++;
	buf_printf(&echo->text, "%s %s %s ", http_method(request), http_path(request),
		   http_query(request));
	http_watch(request, &events, echo);
}

static void check_replies(struct buf *sent)
{
	struct http_reader *reader = http_reader_new(HTTP_PARSE_RESPONSES, MIB);
	auto_buf struct buf body = {0};
	struct error err;
	enum http_parsed parsed;
	while ((parsed = http_parse(reader, sent, &body, &err)) > HTTP_PARSED_NEED_MORE)
		continue;
	CHECK(parsed == HTTP_PARSED_NEED_MORE);
	http_reader_free(reader);
}

static void serve(struct pieces *pieces, struct buf *seen, const void *is_http2)
{
	static const struct http_settings settings = {.handler = handle,
						      .header_bytes_max = 8 * KIB,
						      .connections_max = 1,
						      .read_timeout_ms = 3600000,
						      .idle_timeout_ms = 3600000};
	world.seen = seen;
	connection_open(&settings, -1, false);
	auto_buf struct buf sent = {0};
	for (struct input piece; pieces_next(pieces, &piece);) {
		stream_receive(piece);
		stream_flush(&sent);
	}
	stream_end(0);
	stream_flush(&sent);
	stream_end(EPIPE);
	loop_run_deferred();
	CHECK(world.open_requests == 0 && http_statistics.connections == 0);

	/* What is served after a reset or a refusal depends on how much had come by then. */
	if (*(const bool *)is_http2 || memmem(buf_text(&sent), sent.length, "HTTP/1.1 4", 10))
		seen->length = 0;
	if (!*(const bool *)is_http2 && !world.has_had_head)
		check_replies(&sent);
}

static void run(struct input input)
{
	bool is_http2 = memmem(input.data, input.length, "PRI * HTTP/2.0", 14) == input.data;
	world.has_had_head = memmem(input.data, input.length, "HEAD ", 5) != NULL;
	check_any_split(input, serve, &is_http2);
}

/* There is no TLS, and the handler accepts no WebSocket. */
/* clang-format off */
bool certificate_is_loaded(void) { return false; }
void tls_handshake_start(struct connection *connection) { abort(); }
void tls_bridge_close(struct tls_bridge *bridge) {}
void websocket_start(struct connection *connection, struct websocket *socket) { abort(); }
void websocket_abandon(struct websocket *socket) { abort(); }
/* clang-format on */

static const struct input http1_seeds[] = {
	SEED("GET /a?b HTTP/1.1\r\nHost: h\r\n\r\nPUT http://h?c HTTP/1.1\r\nExpect: "
	     "100-continue\r\n"
	     "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\nGET / HTTP/1.0\r\n\r\n"),
	SEED("POST /early HTTP/1.1\r\nHost: h\r\nContent-Length: 2\r\n\r\nabHEAD / HTTP/1.0\r\n"
	     "Connection: keep-alive\r\n\r\n"),
	SEED("GET /early HTTP/1.1\r\nHost: h\r\nConnection: a, Upgrade\r\nUpgrade: websocket\r\n"
	     "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"),
	{0},
};

/* Frames: SETTINGS, and HEADERS on a stream, with a method and a path from HPACK's table. */
#define OPEN HTTP2_PREFACE "\0\0\0\4\0\0\0\0\0"
#define POST(stream) "\0\0\6\1\4\0\0\0" stream "\x83\x86\x84\1\1h"

static const struct input http2_seeds[] = {
	SEED(OPEN POST("\1") POST("\3") "\0\0\2\0\1\0\0\0\1xy\0\0\4\3\0\0\0\0\3\0\0\0\x08"),
	SEED(OPEN POST("\1") "\0\0\5\1\5\0\0\0\1\0\1t\1v\0\0\x08\6\0\0\0\0\0pingpong"),
	SEED(OPEN "\0\0\x1d\1\4\0\0\0\1\x83\x86\4\6/early\1\1h\x0f\x14\x0c"
		  "100-continue\x90"
		  "\0\0\1\0\0\0\0\0\1x\0\0\4\x08\0\0\0\0\0\0\1\0\0"),
	{0},
};

FUZZ_TARGET(http1_server, .run = run, .short_run = 1500, .seeds = http1_seeds,
	    .words = "\r\n Content-Length: Connection: close Host: https:// OPTIONS CONNECT")
FUZZ_TARGET(http2_server, .run = run, .short_run = 1000, .seeds = http2_seeds,
	    .words = ":method :path :authority host content-length cookie HEAD CONNECT")
