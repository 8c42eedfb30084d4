#include "server/attach/attachment.h"

#include "sessions/audit/audit.h"
#include "sessions/validate.h"

#include <endian.h>
#include <string.h>

/* What stands in for a screen that cannot be drawn. */
#define FALLBACK_BYTES 16384

static void attachment_free(struct attachment *attachment)
{
	call_cancel(attachment->output_call);
	attachment_release_input(attachment);
	json_decref(attachment->screen);
	json_decref(attachment->args);
	free(attachment);
}

struct call *attachment_call(struct attachment *attachment, const char *operation, json_t *args,
			     const struct call_events *events, void *context)
{
	auto_json json_t *owned = args;
	json_object_set(args, "sandbox", json_object_get(attachment->args, "sandbox"));
	json_object_set(args, "process", json_object_get(attachment->args, "process"));
	struct call_request request = {
		.operation = operation,
		.args = owned,
		.caller = attachment->caller,
		.sandbox_uid = attachment->sandbox_uid[0] != '\0' ? attachment->sandbox_uid : NULL,
	};
	return call_start(&request, events, context);
}

void attachment_notify(struct attachment *attachment, const char *type, json_t *members)
{
	auto_json json_t *message = json_pack("{s:s}", "type", type);
	json_object_update(message, members);
	json_decref(members);
	auto_buf struct buf text = {0};
	json_append(&text, message);
	if (!websocket_send(attachment->socket, false, NULL, 0, text.data, text.length)) {
		attachment->unread_notices++;
		attachment_update_pause(attachment);
	}
}

static void send_error(struct attachment *attachment, const struct error *err, bool fatal)
{
	json_t *members = json_from_error(err);
	json_object_set_new(members, "fatal", json_boolean(fatal));
	attachment_notify(attachment, "error", members);
}

static void close_with_error(struct attachment *attachment, const struct error *err)
{
	if (attachment->socket == NULL) {
		http_reply_error(attachment->request, err);
	} else {
		send_error(attachment, err, true);
		websocket_close(attachment->socket, err->code == E_INTERNAL ? WEBSOCKET_SERVER_ERROR
									    : WEBSOCKET_GOING_AWAY);
	}
	attachment_free(attachment);
}

void attachment_report(struct attachment *attachment, const struct error *err)
{
	if (err->code == E_UNAVAILABLE)
		close_with_error(attachment, err);
	else
		send_error(attachment, err, false);
}

static void on_socket_writable(void *context)
{
	struct attachment *attachment = context;
	attachment->unread_notices = 0;
	attachment_update_pause(attachment);
	call_resume(attachment->output_call);
}

static void on_peer_gone(void *attachment)
{
	attachment_free(attachment);
}

/* Accepting waits until here, so that a bad process or offset is an ordinary HTTP error. */
static void on_output_head(void *context, const json_t *head)
{
	static const struct websocket_events events = {attachment_receive, on_socket_writable,
						       on_peer_gone};
	struct attachment *attachment = context;
	attachment->socket = websocket_accept(attachment->request, &events, attachment);
	attachment->request = NULL;
	audit_attach(&attachment->caller, attachment->args);
	attachment_notify(attachment, "hello",
			  json_pack("{s:O, s:I, s:O}", "offset", json_object_get(head, "offset"),
				    "input_offset", (json_int_t)attachment->input_end, "process",
				    json_object_get(head, "process")));
	auto_json json_t *screen = attachment->screen;
	attachment->screen = NULL;
	if (screen != NULL)
		attachment_notify(attachment, "repaint",
				  json_pack("{s:O, s:O, s:O, s:O}", "offset",
					    json_object_get(screen, "offset"), "rows",
					    json_object_get(screen, "rows"), "cols",
					    json_object_get(screen, "cols"), "data",
					    json_object_get(screen, "repaint")));
}

static bool on_output_piece(void *context, const struct piece *piece)
{
	struct attachment *attachment = context;
	if (piece->kind == PIECE_BYTES) {
		uint8_t header[ATTACH_HEADER_SIZE] = {(uint8_t)piece->stream};
		uint64_t offset = htobe64(piece->offset);
		memcpy(header + 1, &offset, sizeof offset);
		return websocket_send(attachment->socket, true, header, sizeof header, piece->data,
				      piece->length);
	}
	if (piece->kind == PIECE_GAP)
		attachment_notify(attachment, "gap",
				  json_pack("{s:I, s:I}", "from", (json_int_t)piece->offset, "to",
					    (json_int_t)piece->offset + (json_int_t)piece->length));
	else
		attachment_notify(attachment, "exit", json_incref((json_t *)piece->process));
	return true;
}

static void on_output_done(void *context, const struct outcome *outcome)
{
	struct attachment *attachment = context;
	attachment->output_call = NULL;
	if (outcome->err != NULL) {
		close_with_error(attachment, outcome->err);
		return;
	}
	attachment_notify(attachment, "end", json_object());
	websocket_close(attachment->socket, WEBSOCKET_NORMAL);
	attachment_free(attachment);
}

static void follow_output(struct attachment *attachment, int64_t offset)
{
	static const struct call_events events = {
		.head = on_output_head, .piece = on_output_piece, .done = on_output_done};
	json_t *args = json_pack("{s:s, s:I}", "follow", "close", "offset", (json_int_t)offset);
	attachment->output_call =
		attachment_call(attachment, "readOutput", args, &events, attachment);
}

static void on_screen_drawn(void *context, const struct outcome *outcome)
{
	struct attachment *attachment = context;
	const struct error *err = outcome->err;
	attachment->output_call = NULL;
	if (err != NULL && err->code != E_INTERNAL && err->code != E_GONE) {
		close_with_error(attachment, err);
		return;
	}
	attachment->screen = json_incref(outcome->result);
	follow_output(attachment, json_get_int(outcome->result, "offset", -FALLBACK_BYTES));
}

static void start_output(struct attachment *attachment)
{
	static const struct call_events events = {.done = on_screen_drawn};
	if (json_get_bool(attachment->args, "repaint"))
		attachment->output_call =
			attachment_call(attachment, "getScreen",
					json_pack("{s:b}", "repaint", true), &events, attachment);
	else
		follow_output(attachment, json_get_int(attachment->args, "offset", 0));
}

static void on_writer_found(void *context, const struct outcome *outcome)
{
	struct attachment *attachment = context;
	attachment->input_call = NULL;
	if (outcome->err != NULL) {
		close_with_error(attachment, outcome->err);
		return;
	}
	attachment->input_end = (uint64_t)json_get_int(outcome->result, "offset", 0);
	start_output(attachment);
}

/* Input with no bytes asks where the writer stands. */
static void find_writer(struct attachment *attachment, json_t *writer)
{
	static const struct call_events events = {.done = on_writer_found};
	attachment->input_call =
		attachment_call(attachment, "writeInput", json_pack("{s:O}", "writer", writer),
				&events, attachment);
	call_end_body(attachment->input_call);
}

void attach_handle(const struct exchange *exchange)
{
	static const struct http_request_events events = {.aborted = on_peer_gone};
	struct error err;
	if (validate(exchange->route->arguments, exchange->call.args, &err) < 0 ||
	    websocket_check(exchange->request, &err) < 0) {
		http_reply_error(exchange->request, &err);
		return;
	}
	struct attachment *attachment = mem_alloc(sizeof *attachment);
	attachment->request = exchange->request;
	attachment->caller = exchange->call.caller;
	attachment->args = json_incref(exchange->call.args);
	if (exchange->call.sandbox_uid != NULL)
		text_copy(attachment->sandbox_uid, sizeof attachment->sandbox_uid,
			  exchange->call.sandbox_uid);
	http_watch(exchange->request, &events, attachment);

	json_t *writer = json_object_get(attachment->args, "writer");
	if (writer != NULL)
		find_writer(attachment, writer);
	else
		start_output(attachment);
}
