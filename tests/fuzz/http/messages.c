/* HTTP/1.1 as we read it, and as the egress proxy passes it on. */
#include "server/egress/proxy_request.h"
#include "server/egress/upstream.h"
#include "tests/fuzz/fuzz.h"

#define HEAD_BYTES_MAX (128 * KIB)

static void note_head(struct http_head *head, struct buf *seen)
{
	buf_printf(seen, "[%s %s %d %d %d]", head->method != NULL ? head->method : "",
		   buf_text(&head->target), head->status, head->minor_version, head->keep_alive);
	for (size_t i = 0; i < head->headers.count; i++) {
		struct http_field *field = &head->headers.items[i];
		const char *value = buf_text(&field->value);
		CHECK(strcspn(value, "\r\n") == field->value.length);
		CHECK(field->name[0] != '\0' && strpbrk(field->name, "\r\n: ") == NULL);
		buf_printf(seen, "%s: %s\n", field->name, value);
	}
}

static void read_messages(struct pieces *pieces, struct buf *seen, const void *kind)
{
	struct http_reader *reader =
		http_reader_new(*(const enum http_message_kind *)kind, HEAD_BYTES_MAX);
	auto_buf struct buf input = {0};
	auto_buf struct buf body = {0};
	struct error err;
	enum http_parsed parsed = HTTP_PARSED_NEED_MORE;
	for (struct input piece; parsed != HTTP_PARSED_ERROR && pieces_next(pieces, &piece);) {
		buf_append(&input, piece.data, piece.length);
		while ((parsed = http_parse(reader, &input, &body, &err)) > HTTP_PARSED_NEED_MORE) {
			if (parsed == HTTP_PARSED_HEAD)
				note_head(http_reader_head(reader), seen);
			buf_append(seen, body.data, body.length);
			body.length = 0;
		}
	}
	buf_printf(seen, "[%d]", parsed == HTTP_PARSED_ERROR ? -1 : http_parse_close(reader));
	http_reader_free(reader);
}

/* The first byte says what kind of messages follow. */
static void run_messages(struct input input)
{
	enum http_message_kind kind = take_byte(&input) % 3;
	check_any_split(input, read_messages, &kind);
}

const char *upstream_authorization(void)
{
	return "";
}

/* The far side gets at most one request, which is for the host that was checked. */
static void check_passed_on(const struct proxy_request *request, struct buf *passed, bool is_whole,
			    struct buf *seen)
{
	struct http_reader *reader = http_reader_new(HTTP_PARSE_REQUESTS, HEAD_BYTES_MAX);
	auto_buf struct buf body = {0};
	struct error err;
	CHECK(http_parse(reader, passed, &body, &err) == HTTP_PARSED_HEAD);
	struct http_head *head = http_reader_head(reader);
	note_head(head, seen);
	struct target host;
	CHECK(target_parse(http_headers_get(&head->headers, "host"), 80, &host, &err) == 0);
	CHECK(strcmp(host.host, request->target.host) == 0 && host.port == request->target.port);
	CHECK(head->target.data[0] == '/');
	CHECK(http_headers_get(&head->headers, "proxy-authorization") == NULL);

	enum http_parsed parsed = http_parse(reader, passed, &body, &err);
	CHECK(parsed == (is_whole ? HTTP_PARSED_END : HTTP_PARSED_NEED_MORE) &&
	      passed->length == 0);
	if (is_whole)
		buf_append(seen, body.data, body.length);
	http_reader_free(reader);
}

static void pass_on(struct proxy_request *request, struct input first, struct pieces *pieces,
		    struct buf *seen)
{
	auto_buf struct buf passed = {0};
	proxy_request_pass_head(request, false, &passed);
	int status;
	do
		status = proxy_request_pass_body(request, first.data, first.length, &passed);
	while (!request->complete && pieces_next(pieces, &first));
	check_passed_on(request, &passed, request->complete && status == 0, seen);
}

static void read_proxy_request(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct proxy_request request = {0};
	auto_buf struct buf input = {0};
	struct error err;
	int status = 0;
	for (struct input piece; status == 0 && pieces_next(pieces, &piece);) {
		buf_append(&input, piece.data, piece.length);
		status = proxy_request_read(&request, &input, &err);
	}
	buf_printf(seen, "[%d]", status);
	if (status > 0) {
		char target[TARGET_TEXT_SIZE];
		buf_append_text(seen, target_format(&request.target, target));
		CHECK(strpbrk(target, "\r\n /@") == NULL);
	}
	if (status > 0 && !request.is_tunnel)
		pass_on(&request, input_of(&input), pieces, seen);
	proxy_request_free(&request);
}

static void run_proxy(struct input input)
{
	check_any_split(input, read_proxy_request, NULL);
}

#define CHUNKED "Transfer-Encoding: chunked\r\n\r\n2;x=y\r\nab\r\n0\r\nT: v\r\n\r\n"
#define WORDS                                                                                      \
	"\r\n HTTP/1.0 Content-Length: Transfer-Encoding: chunked Connection: Upgrade: close "     \
	"Set-Cookie: Host: CONNECT TRACE OPTIONS http:// [::1] @ #"

static const struct input message_seeds[] = {
	SEED("0POST /a?b HTTP/1.1\r\nHost: h\r\nA: 1\r\nA: 2 \r\nContent-Length: 2\r\n\r\nab"
	     "PUT / HTTP/1.1\r\n" CHUNKED),
	SEED("1HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n" CHUNKED
	     "HTTP/1.0 200 OK\r\n\r\nab"),
	SEED("1HTTP/1.1 101 Go\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"),
	SEED("2HTTP/1.1 200 OK\r\nContent-Length: 2\r\nSet-Cookie: a\r\nSet-Cookie: b\r\n\r\n"),
	{0},
};

static const struct input proxy_seeds[] = {
	SEED("CONNECT example.test:443 HTTP/1.1\r\nHost: example.test\r\n\r\n\x16\3\1"),
	SEED("POST http://u:p@Example.test.:81?q HTTP/1.1\r\nHost: other.test\r\nConnection: a\r\n"
	     "A: 1\r\nProxy-Authorization: x\r\nContent-Length: 2\r\n\r\nabGET / HTTP/1.1\r\n\r\n"),
	SEED("GET http://example.test/ HTTP/1.1\r\n\r?"),
	SEED("GET http://example.test/ HTTP/1.1\r\n\n"),
	SEED("GET http://example.test/ HTTP/1.1\r\nTransfer-Encoding-X: a\r\n\r\n"),
	SEED("CONNECT example.test:443 HTTP/1.1\r\n" CHUNKED),
	SEED("PUT http://[2001:db8::1]/p HTTP/1.1\r\n" CHUNKED),
	{0},
};

FUZZ_TARGET(http, .run = run_messages, .short_run = 3000, .seeds = message_seeds, .words = WORDS)
FUZZ_TARGET(proxy_request, .run = run_proxy, .short_run = 3000, .seeds = proxy_seeds,
	    .words = WORDS)
