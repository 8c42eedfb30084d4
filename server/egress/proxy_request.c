#include "server/egress/proxy_request.h"

#include "base/net/http_forward.h"
#include "server/egress/upstream.h"

#include <string.h>

#define HEAD_BYTES_MAX (64 * KIB)
#define SCHEME "http://"

static int read_url(struct proxy_request *request, const char *url, struct error *err)
{
	if (strncasecmp(url, SCHEME, strlen(SCHEME)) != 0)
		return fail(err, E_INVALID,
			    "this is the sandbox's proxy; send it CONNECT, or a whole http:// URL");
	const char *authority = url + strlen(SCHEME);
	const char *path = authority + strcspn(authority, "/?#");
	const char *at = memrchr(authority, '@', (size_t)(path - authority));
	authority = at != NULL ? at + 1 : authority;
	request->authority = mem_printf("%.*s", (int)(path - authority), authority);
	request->path = mem_printf("%s%s", path[0] == '/' ? "" : "/", path);
	return target_parse(request->authority, 80, &request->target, err);
}

int proxy_request_read(struct proxy_request *request, struct buf *input, struct error *err)
{
	if (request->reader == NULL)
		request->reader = http_reader_new(HTTP_PARSE_REQUESTS, HEAD_BYTES_MAX);
	enum http_parsed parsed = http_parse(request->reader, input, NULL, err);
	if (parsed != HTTP_PARSED_HEAD)
		return parsed == HTTP_PARSED_ERROR ? -1 : 0;
	struct http_head *head = http_reader_head(request->reader);
	request->method = head->method;
	request->is_tunnel = strcmp(head->method, "CONNECT") == 0;
	if (request->is_tunnel) {
		auto_buf struct buf body = {0};
		if (http_headers_get(&head->headers, "transfer-encoding") != NULL ||
		    http_parse(request->reader, input, &body, err) != HTTP_PARSED_END ||
		    body.length > 0)
			return fail(err, E_INVALID, "CONNECT takes no body");
		return target_parse(buf_text(&head->target), -1, &request->target, err) < 0 ? -1
											    : 1;
	}
	/* Its answer would echo the upstream proxy's credentials. */
	if (strcmp(head->method, "TRACE") == 0)
		return fail(err, E_INVALID, "TRACE is not passed on");
	if (read_url(request, buf_text(&head->target), err) < 0)
		return -1;
	request->chunked = http_headers_get(&head->headers, "transfer-encoding") != NULL;
	/* Host follows the URL, which is what was checked. */
	buf_printf(&request->head, "HTTP/1.%d\r\nHost: %s\r\n", head->minor_version,
		   request->authority);
	http_forward_headers(&request->head, &head->headers, "host max-forwards upgrade",
			     request->chunked);
	return 1;
}

void proxy_request_pass_head(const struct proxy_request *request, bool to_proxy, struct buf *out)
{
	buf_printf(out, "%s %s%s%s ", request->method, to_proxy ? SCHEME : "",
		   to_proxy ? request->authority : "", request->path);
	/* All but the empty line. */
	buf_append(out, request->head.data, request->head.length - 2);
	buf_printf(out, "%s\r\n", to_proxy ? upstream_authorization() : "");
}

int proxy_request_pass_body(struct proxy_request *request, const void *data, size_t length,
			    struct buf *out)
{
	if (request->complete)
		return length > 0 ? -1 : 0;
	auto_buf struct buf input = {0};
	auto_buf struct buf body = {0};
	struct error err;
	buf_append(&input, data, length);
	enum http_parsed parsed = http_parse(request->reader, &input, &body, &err);
	request->complete = parsed != HTTP_PARSED_NEED_MORE;
	if (body.length > 0)
		http_forward_body(out, body.data, body.length, request->chunked);
	if (parsed == HTTP_PARSED_END)
		http_forward_body(out, "", 0, request->chunked);
	return parsed == HTTP_PARSED_ERROR ? -1 : 0;
}

/* Many clients show only the status line of a refused CONNECT, so that names the target too. */
void proxy_explain(const struct target *wanted, const char *sandbox, const struct error *err,
		   struct buf *out)
{
	char target[TARGET_TEXT_SIZE];
	target_format(wanted, target);
	auto_buf struct buf body = {0};
	if (err->code == E_FORBIDDEN) {
		buf_printf(out, "HTTP/1.1 403 Sandbar blocked %s\r\n", target);
		buf_printf(&body,
			   "Sandbar blocked %s: %s.\nThis cannot be changed from inside. The "
			   "sandbox's "
			   "owner can see it with: sandbar egress %s\n",
			   target, err->message, sandbox);
	} else if (err->code == E_UNAVAILABLE) {
		buf_printf(out, "HTTP/1.1 502 Sandbar cannot reach %s\r\n", target);
		buf_printf(&body, "Sandbar cannot reach %s: %s.\n", target, err->message);
	} else {
		buf_append_text(out, "HTTP/1.1 400 Bad Request\r\n");
		buf_printf(&body, "Sandbar: %s.\n", err->message);
	}
	buf_printf(out,
		   "Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\n"
		   "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
		   body.length, buf_text(&body));
}

void proxy_request_free(struct proxy_request *request)
{
	http_reader_free(request->reader);
	buf_free(&request->head);
	free(request->authority);
	free(request->path);
}
