/* A route that is one call: JSON or raw bytes in, JSON or raw bytes out. */
#include "server/exchange.h"
#include "server/rest/arguments.h"

#include <inttypes.h>
#include <string.h>

struct rest {
	struct exchange exchange;
	struct call *call;
	bool streaming;
};

static void rest_free(struct rest *rest)
{
	json_decref(rest->exchange.call.args);
	free(rest);
}

/* From the call */

static void set_etag(struct http_request *request, const json_t *described)
{
	const char *etag = json_get_text(described, "etag", NULL);
	if (etag != NULL)
		http_set_header(request, "ETag", "%.128s", etag);
}

/* Turns the guest's head into headers, and returns the status. */
static int describe_stream(struct http_request *request, const json_t *head)
{
	int64_t size = json_get_int(head, "size", -1);
	int64_t estimate = json_get_int(head, "estimate", -1);
	set_etag(request, head);
	if (estimate >= 0)
		http_set_header(request, "Sandbar-Estimated-Length", "%" PRId64, estimate);
	if (size >= 0) {
		http_set_header(request, "Accept-Ranges", "bytes");
	} else {
		http_set_header(request, "Cache-Control", "no-store");
		http_set_header(request, "X-Accel-Buffering", "no");
	}
	if (json_get_bool(head, "unchanged"))
		return 304;
	if (!json_get_bool(head, "partial"))
		return 200;
	uint64_t first = (uint64_t)json_get_int(head, "offset", 0);
	http_set_header(request, "Content-Range", "bytes %" PRIu64 "-%" PRIu64 "/%" PRId64, first,
			first + (uint64_t)json_get_int(head, "length", 0) - 1, size);
	return 206;
}

static void on_head(void *context, const json_t *head)
{
	struct rest *rest = context;
	struct http_request *request = rest->exchange.request;
	rest->streaming = true;
	http_begin(request, describe_stream(request, head), rest->exchange.route->reply_type,
		   json_get_int(head, "length", json_get_int(head, "size", -1)));
	if (strcmp(http_method(request), "HEAD") == 0) {
		http_end(request);
		call_cancel(rest->call);
		rest_free(rest);
	}
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct rest *rest = context;
	return http_write(rest->exchange.request, piece->data, piece->length);
}

static void on_call_writable(void *context)
{
	struct rest *rest = context;
	http_pause_body(rest->exchange.request, false);
}

static void reply_whole(struct http_request *request, const struct outcome *outcome)
{
	const struct error *err = outcome->err;
	if (err != NULL && err->code == E_OUT_OF_RANGE && err->has_offset)
		http_set_header(request, "Content-Range", "bytes */%" PRIu64, err->offset);
	set_etag(request, outcome->result);
	if (err != NULL)
		http_reply_error(request, err);
	else if (outcome->result == NULL)
		http_reply(request, 204, NULL, NULL, 0);
	else
		http_reply_json(request, outcome->created ? 201 : 200, outcome->result);
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct rest *rest = context;
	struct http_request *request = rest->exchange.request;
	if (rest->streaming && outcome->err != NULL)
		http_abort(request);
	else if (rest->streaming)
		http_end(request);
	else
		reply_whole(request, outcome);
	rest_free(rest);
}

/* From the peer */

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct rest *rest = context;
	if (rest->exchange.route->body == API_BODY_BYTES && !call_write(rest->call, data, length))
		http_pause_body(rest->exchange.request, true);
}

static void on_body_end(void *context)
{
	struct rest *rest = context;
	call_end_body(rest->call);
}

static void on_peer_writable(void *context)
{
	struct rest *rest = context;
	call_resume(rest->call);
}

static void on_aborted(void *context)
{
	struct rest *rest = context;
	call_cancel(rest->call);
	rest_free(rest);
}

static void start_call(struct rest *rest)
{
	static const struct call_events call_events = {on_head, on_piece, on_call_writable,
						       on_done};
	static const struct http_request_events http_events = {on_body, on_body_end,
							       on_peer_writable, on_aborted};
	rest->call = call_start(&rest->exchange.call, &call_events, rest);
	http_watch(rest->exchange.request, &http_events, rest);
}

static void on_json_body(void *context, struct http_request *request, json_t *body,
			 const struct error *err)
{
	struct rest *rest = context;
	struct error refusal;
	if (body != NULL &&
	    arguments_from_body(rest->exchange.route, body, rest->exchange.call.args, &refusal) < 0)
		err = &refusal;
	if (request != NULL && err == NULL) {
		start_call(rest);
		return;
	}
	if (request != NULL)
		http_reply_error(request, err);
	rest_free(rest);
}

void rest_handle(const struct exchange *exchange)
{
	/* The exchange's texts are the request's, so they last as long as we need them. */
	struct rest *rest = mem_alloc(sizeof *rest);
	rest->exchange = *exchange;
	json_incref(exchange->call.args);
	if (exchange->route->body == API_BODY_JSON)
		read_json_body(exchange->request, on_json_body, rest);
	else
		start_call(rest);
}
