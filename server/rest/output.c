/* A process's log over HTTP: raw bytes, or server-sent events. */
#include "base/net/base64.h"
#include "base/net/loop.h"
#include "server/exchange.h"

#include <string.h>

#define KEEPALIVE_MS 15000

struct output {
	struct http_request *request;
	struct call *call;
	bool follows;
	bool as_events;
	bool begun;
	bool blocked;
	struct timer *keepalive;
};

static void output_free(struct output *output)
{
	call_cancel(output->call);
	timer_free(output->keepalive);
	free(output);
}

/* Events */

static bool send_text(struct output *output, const void *text, size_t length)
{
	timer_start(output->keepalive, KEEPALIVE_MS);
	output->blocked = !http_write(output->request, text, length);
	return !output->blocked;
}

static void on_keepalive(void *context)
{
	struct output *output = context;
	if (output->blocked)
		timer_start(output->keepalive, KEEPALIVE_MS);
	else
		send_text(output, ":\n\n", 3);
}

static void append_bytes_event(struct buf *event, const struct piece *piece)
{
	buf_printf(event, "event: output\ndata: {\"stream\":\"%s\",\"offset\":%llu,\"data\":\"",
		   piece->stream == STREAM_STDERR ? "stderr" : "stdout",
		   (unsigned long long)piece->offset);
	base64_append(event, piece->data, piece->length);
	buf_append_text(event, "\"}");
}

static bool send_event(struct output *output, const struct piece *piece)
{
	unsigned long long next = piece->offset + piece->length;
	auto_buf struct buf event = {0};
	buf_printf(&event, "id: %llu\n", next);
	if (piece->kind == PIECE_BYTES) {
		append_bytes_event(&event, piece);
	} else if (piece->kind == PIECE_GAP) {
		buf_printf(&event, "event: gap\ndata: {\"from\":%llu,\"to\":%llu}",
			   (unsigned long long)piece->offset, next);
	} else {
		buf_append_text(&event, "event: exit\ndata: ");
		json_append(&event, piece->process);
	}
	buf_append_text(&event, "\n\n");
	return send_text(output, event.data, event.length);
}

static void send_last_event(struct output *output, const struct error *err)
{
	auto_json json_t *data = err != NULL ? json_from_error(err) : json_object();
	auto_buf struct buf event = {0};
	buf_printf(&event, "event: %s\ndata: ", err != NULL ? "error" : "end");
	json_append(&event, data);
	buf_append_text(&event, "\n\n");
	send_text(output, event.data, event.length);
}

/* From the call */

static void refuse_gap(struct output *output, long long offset, long long next_offset)
{
	struct error err;
	fail_at(&err, E_GONE, (uint64_t)next_offset,
		"retention has dropped the bytes at offset %lld; continue at offset %lld", offset,
		next_offset);
	http_set_header(output->request, "sandbar-offset", "%lld", next_offset);
	http_reply_error(output->request, &err);
	output_free(output);
}

static void on_head(void *context, const json_t *head)
{
	struct output *output = context;
	long long offset = json_get_int(head, "offset", 0);
	long long next_offset = json_get_int(head, "next_offset", 0);
	if (next_offset > offset && !output->as_events) {
		refuse_gap(output, offset, next_offset);
		return;
	}
	output->begun = true;
	http_set_header(output->request, "sandbar-offset", "%lld", offset);
	http_set_header(output->request, "cache-control", "no-store");
	http_set_header(output->request, "x-accel-buffering", "no");
	http_begin(output->request, 200,
		   output->as_events ? "text/event-stream" : "application/octet-stream", -1);
	if (strcmp(http_method(output->request), "HEAD") == 0) {
		http_end(output->request);
		output_free(output);
	} else if (output->as_events) {
		output->keepalive = timer_new(on_keepalive, output);
		timer_start(output->keepalive, KEEPALIVE_MS);
	}
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct output *output = context;
	if (output->as_events)
		return send_event(output, piece);
	if (piece->kind != PIECE_GAP)
		return piece->kind == PIECE_EXIT ||
		       http_write(output->request, piece->data, piece->length);

	/* Raw bytes cannot show a gap, and a follow that ended cleanly would look complete. */
	if (output->follows)
		http_abort(output->request);
	else
		http_end(output->request);
	output_free(output);
	return false;
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct output *output = context;
	if (output->begun && output->as_events)
		send_last_event(output, outcome->err);
	if (!output->begun)
		http_reply_error(output->request, outcome->err);
	else if (outcome->err != NULL && !output->as_events)
		http_abort(output->request);
	else
		http_end(output->request);
	output->call = NULL;
	output_free(output);
}

/* From the peer */

static void on_writable(void *context)
{
	struct output *output = context;
	output->blocked = false;
	call_resume(output->call);
}

static void on_aborted(void *context)
{
	output_free(context);
}

void output_handle(const struct exchange *exchange)
{
	static const struct call_events call_events = {
		.head = on_head, .piece = on_piece, .done = on_done};
	static const struct http_request_events http_events = {.writable = on_writable,
							       .aborted = on_aborted};
	const char *accept = http_header(exchange->request, "accept");
	struct output *output = mem_alloc(sizeof *output);
	output->request = exchange->request;
	output->follows = json_object_get(exchange->call.args, "follow") != NULL;
	output->as_events = accept != NULL && strcasestr(accept, "text/event-stream") != NULL;
	output->call = call_start(&exchange->call, &call_events, output);
	http_watch(exchange->request, &http_events, output);
}
