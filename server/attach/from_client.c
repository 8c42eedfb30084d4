#include "server/attach/attachment.h"

#include "sessions/validate.h"

#include <string.h>
#include <sys/param.h>

#define INPUT_CHANNEL 0
/* A client that keeps less than this unacknowledged never has a signal wait behind its input. */
#define INPUT_BACKLOG (4 * MIB)
#define UNREAD_NOTICES_MAX 1024
#define EOFS_MAX 16

static struct control *free_control(struct attachment *attachment)
{
	for (size_t i = 0; i < ATTACH_CONTROLS_MAX; i++)
		if (attachment->controls[i].call == NULL)
			return &attachment->controls[i];
	return NULL;
}

void attachment_update_pause(struct attachment *attachment)
{
	websocket_pause(attachment->socket,
			attachment->input.length >= INPUT_BACKLOG ||
				attachment->eofs.length >= EOFS_MAX * sizeof(uint64_t) ||
				free_control(attachment) == NULL ||
				attachment->unread_notices >= UNREAD_NOTICES_MAX);
}

/* Input */

static void on_input_done(void *context, const struct outcome *outcome);

static bool has_writer(const struct attachment *attachment)
{
	return json_object_get(attachment->args, "writer") != NULL;
}

static bool has_unsent_input(const struct attachment *attachment)
{
	return attachment->input.length > 0 || attachment->eofs.length > 0;
}

static void drop_unsent_input(struct attachment *attachment)
{
	buf_free(&attachment->input);
	buf_free(&attachment->eofs);
}

/* Up to the next eof, since on a terminal more can follow it. */
static void send_input(struct attachment *attachment)
{
	static const struct call_events events = {.done = on_input_done};
	if (attachment->input_call != NULL || !has_unsent_input(attachment))
		return;
	attachment->input_call_start = attachment->input_end - attachment->input.length;
	bool closes = attachment->eofs.length > 0;
	uint64_t end = closes ? load_u64(attachment->eofs.data) : attachment->input_end;
	size_t length = (size_t)(end - attachment->input_call_start);
	json_t *args = json_pack("{s:b}", "close", closes);
	if (has_writer(attachment)) {
		json_object_set(args, "writer", json_object_get(attachment->args, "writer"));
		json_object_set_new(args, "offset",
				    json_integer((json_int_t)attachment->input_call_start));
	}
	attachment->input_call =
		attachment_call(attachment, "writeInput", args, &events, attachment);
	call_write(attachment->input_call, attachment->input.data, length);
	call_end_body(attachment->input_call);
	buf_consume(&attachment->input, length);
	buf_consume(&attachment->eofs, closes ? sizeof(uint64_t) : 0);
	if (!has_unsent_input(attachment))
		drop_unsent_input(attachment);
}

static void on_input_done(void *context, const struct outcome *outcome)
{
	struct attachment *attachment = context;
	uint64_t sent = attachment->input_end - attachment->input.length;
	attachment->input_call = NULL;
	if (outcome->err != NULL) {
		/* What follows the refused bytes must not be taken without them. */
		drop_unsent_input(attachment);
		attachment->input_end = attachment->input_call_start;
		attachment_update_pause(attachment);
		attachment_report(attachment, outcome->err);
		return;
	}
	attachment_notify(attachment, "input_ack", json_pack("{s:I}", "offset", (json_int_t)sent));
	send_input(attachment);
	attachment_update_pause(attachment);
}

static int receive_input(struct attachment *attachment, const uint8_t *data, size_t length,
			 struct error *err)
{
	if (length < ATTACH_HEADER_SIZE || data[0] != INPUT_CHANNEL)
		return fail(err, E_INVALID,
			    "a binary message is the channel 0, an offset of 8 bytes, and then the "
			    "input");
	uint64_t offset = has_writer(attachment) ? load_u64(data + 1) : attachment->input_end;
	if (offset > attachment->input_end)
		return fail_at(err, E_CONFLICT, attachment->input_end,
			       "input at offset %llu leaves a hole; continue at offset %llu",
			       (unsigned long long)offset,
			       (unsigned long long)attachment->input_end);
	size_t payload = length - ATTACH_HEADER_SIZE;
	size_t fresh = payload - MIN(payload, attachment->input_end - offset);
	buf_append(&attachment->input, data + length - fresh, fresh);
	attachment->input_end += fresh;
	send_input(attachment);
	/* A resend of what was already taken would otherwise never be answered. */
	if (attachment->input_call == NULL)
		attachment_notify(attachment, "input_ack",
				  json_pack("{s:I}", "offset", (json_int_t)attachment->input_end));
	return 0;
}

/* Controls */

static void on_control_done(void *context, const struct outcome *outcome)
{
	struct control *control = context;
	control->call = NULL;
	attachment_update_pause(control->attachment);
	if (outcome->err != NULL)
		attachment_report(control->attachment, outcome->err);
}

static int receive_control(struct attachment *attachment, const uint8_t *data, size_t length,
			   struct error *err)
{
	static const struct call_events events = {.done = on_control_done};
	auto_json json_t *message = json_parse(data, length, JSON_DEPTH_DEFAULT, err);
	if (message == NULL || validate(api_schema("ClientMessage"), message, err) < 0)
		return -1;
	const char *type = json_get_text(message, "type", "");
	if (strcmp(type, "eof") == 0) {
		buf_append_u64(&attachment->eofs, attachment->input_end);
		send_input(attachment);
		return 0;
	}
	const char *operation = strcmp(type, "signal") == 0 ? "signalProcess" : "resizeProcess";
	json_object_del(message, "type");
	struct control *control = free_control(attachment);
	control->attachment = attachment;
	control->call =
		attachment_call(attachment, operation, json_incref(message), &events, control);
	return 0;
}

void attachment_receive(void *context, bool binary, const uint8_t *data, size_t length)
{
	struct attachment *attachment = context;
	struct error err;
	if ((binary ? receive_input : receive_control)(attachment, data, length, &err) < 0)
		attachment_report(attachment, &err);
	else
		attachment_update_pause(attachment);
}

void attachment_release_input(struct attachment *attachment)
{
	/* The guest serves a process's input calls in order, so the rest can follow at once. */
	do {
		call_cancel(attachment->input_call);
		attachment->input_call = NULL;
		send_input(attachment);
	} while (attachment->input_call != NULL);
	for (size_t i = 0; i < ATTACH_CONTROLS_MAX; i++)
		call_cancel(attachment->controls[i].call);
}
