/* Reaching a port inside a sandbox: one HTTP request, a WebSocket, or a bare TCP stream. */
#include "base/net/http_forward.h"
#include "server/exchange.h"
#include "server/flags.h"
#include "server/ports/location.h"

#include <string.h>

#define TUNNEL_PROTOCOL "sandbar-tcp"
/* Ours, and not the port's. */
#define OWN_REQUEST_HEADERS "authorization expect host sandbar-tenant sandbar-uid"
/* Those that we set, and those by which a reply could speak for the whole server. */
#define OWN_REPLY_HEADERS                                                                          \
	"alt-svc clear-site-data content-type date refresh service-worker-allowed "                \
	"strict-transport-security x-content-type-options"

struct visit {
	struct http_request *request;
	struct call *call;
	char port[8];
	char *prefix;               /* the route to the port, with no slash at the end */
	struct http_reader *reader; /* of the reply; NULL once only bytes pass */
	bool chunked;
	bool head_sent;
	bool is_upgrade;
	bool is_interim; /* the reply being read is a 1xx */
};

static void visit_free(struct visit *visit)
{
	call_cancel(visit->call);
	http_reader_free(visit->reader);
	free(visit->prefix);
	free(visit);
}

static void fail_visit(struct visit *visit, const struct error *err)
{
	http_reply_error(visit->request, err);
	visit_free(visit);
}

/* From the port */

static int copy_reply_headers(struct visit *visit, const struct http_headers *headers,
			      struct error *err)
{
	const char *location = http_headers_get(headers, "location");
	const char *host = http_header(visit->request, "host");
	auto_free char *confined = NULL;
	if (location != NULL &&
	    (confined = location_confine(location, visit->prefix, visit->port,
					 host != NULL ? host : "", err)) == NULL)
		return -1;
	for (size_t i = 0; i < headers->count; i++) {
		const char *name = headers->items[i].name;
		if (!http_is_hop_header(headers, name) && !http_list_has(OWN_REPLY_HEADERS, name))
			http_set_header(visit->request, name, "%s",
					strcmp(name, "location") == 0
						? confined
						: (const char *)headers->items[i].value.data);
	}
	http_set_header(visit->request, "Content-Security-Policy", "sandbox");
	return 0;
}

static int pass_reply_head(struct visit *visit, struct error *err)
{
	const struct http_head *head = http_reader_head(visit->reader);
	bool switches = head->status == 101 && visit->is_upgrade;
	visit->is_interim = head->status < 200 && !switches;
	if (visit->is_interim)
		return 0;
	if (copy_reply_headers(visit, &head->headers, err) < 0)
		return -1;
	const char *length = http_headers_get(&head->headers, "content-length");
	if (switches)
		http_begin_tunnel(visit->request, "websocket");
	else
		http_begin(visit->request, head->status,
			   http_headers_get(&head->headers, "content-type"),
			   length != NULL ? strtoll(length, NULL, 10) : -1);
	visit->is_upgrade = switches;
	return 0;
}

/* Returns whether there is room for more. The visit may be over. */
static bool pass_reply(struct visit *visit, struct buf *input)
{
	for (bool has_room = true;;) {
		auto_buf struct buf body = {0};
		struct error err;
		enum http_parsed parsed = http_parse(visit->reader, input, &body, &err);
		if (body.length > 0 && !visit->is_interim)
			has_room = http_write(visit->request, body.data, body.length);
		if (parsed == HTTP_PARSED_NEED_MORE)
			return has_room;
		if (parsed == HTTP_PARSED_ERROR) {
			err.code = E_UNAVAILABLE;
			error_wrap(&err, "port %s does not answer in HTTP; try `sandbar forward`",
				   visit->port);
		}
		if (parsed == HTTP_PARSED_ERROR ||
		    (parsed == HTTP_PARSED_HEAD && pass_reply_head(visit, &err) < 0)) {
			fail_visit(visit, &err);
			return true;
		}
		if (parsed != HTTP_PARSED_END || visit->is_interim)
			continue;
		if (!visit->is_upgrade) {
			http_end(visit->request);
			visit_free(visit);
			return true;
		}
		http_reader_free(visit->reader);
		visit->reader = NULL;
		return http_write(visit->request, input->data, input->length);
	}
}

static void on_port_closed(struct visit *visit)
{
	struct error err;
	if (visit->reader == NULL) {
		http_half_close(visit->request);
	} else if (http_parse_close(visit->reader) && !visit->is_interim) {
		http_end(visit->request);
		visit_free(visit);
	} else {
		fail(&err, E_UNAVAILABLE, "port %s closed the connection without a whole reply",
		     visit->port);
		fail_visit(visit, &err);
	}
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct visit *visit = context;
	if (piece->kind == PIECE_END) {
		on_port_closed(visit);
		return true;
	}
	if (visit->reader == NULL)
		return http_write(visit->request, piece->data, piece->length);
	auto_buf struct buf input = {0};
	buf_append(&input, piece->data, piece->length);
	return pass_reply(visit, &input);
}

static void on_connected(void *context, const json_t *head)
{
	struct visit *visit = context;
	if (visit->reader == NULL)
		http_begin_tunnel(visit->request, TUNNEL_PROTOCOL);
}

static void on_call_writable(void *context)
{
	struct visit *visit = context;
	http_pause_body(visit->request, false);
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct visit *visit = context;
	visit->call = NULL;
	if (outcome->err != NULL) {
		fail_visit(visit, outcome->err);
		return;
	}
	if (visit->reader == NULL)
		http_end(visit->request);
	else
		http_abort(visit->request);
	visit_free(visit);
}

/* From the caller */

/* The head waits for the body's first piece: only that shows whether an HTTP/2 request has one. */
static void send_request_head(struct visit *visit, bool has_body, struct buf *out)
{
	const struct http_request *request = visit->request;
	const char *path = http_path(request) + strlen(visit->prefix);
	const char *query = http_query(request);
	visit->head_sent = true;
	visit->chunked = has_body && http_header(request, "content-length") == NULL;
	buf_printf(out, "%s %s%s%s HTTP/1.1\r\nHost: localhost:%s\r\n", http_method(request),
		   path[0] != '\0' ? path : "/", query[0] != '\0' ? "?" : "", query, visit->port);
	http_forward_headers(out, http_all_headers(request), OWN_REQUEST_HEADERS, visit->chunked);
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct visit *visit = context;
	auto_buf struct buf out = {0};
	if (visit->reader != NULL && !visit->head_sent)
		send_request_head(visit, length > 0, &out);
	http_forward_body(&out, data, length, visit->chunked && visit->reader != NULL);
	if (!call_write(visit->call, out.data, out.length))
		http_pause_body(visit->request, true);
}

static void on_body_end(void *context)
{
	struct visit *visit = context;
	if (visit->reader != NULL)
		on_body(visit, (const uint8_t *)"", 0);
	else if (http_is_tunnel(visit->request))
		call_end_body(visit->call);
}

static void on_peer_writable(void *context)
{
	struct visit *visit = context;
	call_resume(visit->call);
}

static void on_aborted(void *visit)
{
	visit_free(visit);
}

static struct visit *begin_visit(const struct exchange *exchange)
{
	static const struct call_events call_events = {on_connected, on_piece, on_call_writable,
						       on_done};
	static const struct http_request_events http_events = {on_body, on_body_end,
							       on_peer_writable, on_aborted};
	struct call_request call = exchange->call;
	call.operation = "connectPort";
	call.idempotency_key = NULL;
	struct visit *visit = mem_alloc(sizeof *visit);
	visit->request = exchange->request;
	snprintf(visit->port, sizeof visit->port, "%hu",
		 (unsigned short)json_get_int(call.args, "port", 0));
	visit->call = call_start(&call, &call_events, visit);
	http_watch(visit->request, &http_events, visit);
	return visit;
}

void port_handle(const struct exchange *exchange)
{
	const struct http_request *request = exchange->request;
	const char *path = http_path(request);
	const char *port =
		strstr(strchr(path + strlen("/v1/sandboxes/"), '/'), "/ports/") + strlen("/ports/");
	struct visit *visit = begin_visit(exchange);
	visit->prefix = mem_printf("%.*s", (int)(strchrnul(port, '/') - path), path);
	visit->is_upgrade = http_list_has(http_header(request, "upgrade"), "websocket");
	visit->reader = http_reader_new(strcmp(http_method(request), "HEAD") == 0
						? HTTP_PARSE_RESPONSES_TO_HEAD
						: HTTP_PARSE_RESPONSES,
					flags.header_bytes_max);
}

void tunnel_handle(const struct exchange *exchange)
{
	struct error err;
	if (http_list_has(http_header(exchange->request, "upgrade"), TUNNEL_PROTOCOL)) {
		begin_visit(exchange);
		return;
	}
	fail(&err, E_INVALID, "a tunnel needs HTTP/1.1, and \"Upgrade: " TUNNEL_PROTOCOL "\"");
	http_reply_error(exchange->request, &err);
}
