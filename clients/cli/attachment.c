#include "clients/cli/attachment.h"

#include "base/clock.h"
#include "base/net/websocket_client.h"
#include "clients/cli/retry.h"
#include "clients/cli/wait.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define CHANNEL_INPUT 0
#define CHANNEL_STDOUT 1
#define CHANNEL_STDERR 2
#define BINARY_HEADER_SIZE 9
#define INPUT_MESSAGE_BYTES (64 * KIB)
/* A connection that lasts this long, or carries something, ends a run of failures. */
#define HEALTHY_AFTER_MS 1000
#define AWAY_AFTER_MS 2000
#define SIZE_STALE_MS 1000

struct attachment {
	struct endpoint *endpoint;
	struct process_address address;
	const struct attachment_events *events;
	void *context;
	int64_t offset;
	bool wants_repaint; /* until it has come, or output has in its place */
	bool paused;

	char writer[ID_SIZE]; /* empty if we send no input */
	struct buf unacknowledged;
	uint64_t acknowledged;
	uint64_t written; /* by the owner; behind `acknowledged` if it repeats an earlier writer */
	bool input_ended;
	bool input_refused;
	struct terminal_size size; /* zero until there is one */
	int64_t size_sent_ms;

	struct websocket_client *socket;
	bool greeted;
	int64_t greeted_ms;
	struct retry retry;
	struct timer *next_try;
	bool connect_on_resume;
	bool away;
};

static void send_json(struct attachment *attachment, json_t *taken)
{
	auto_json json_t *message = taken;
	auto_buf struct buf text = {0};
	json_append(&text, message);
	websocket_client_send(attachment->socket, false, &text);
}

static void send_size(struct attachment *attachment)
{
	if (!attachment->greeted || attachment->size.rows == 0)
		return;
	attachment->size_sent_ms = clock_steady_ms();
	send_json(attachment, json_pack("{s:s, s:i, s:i}", "type", "resize", "rows",
					attachment->size.rows, "cols", attachment->size.cols));
}

/* Sends the unacknowledged input from `start` on, and its end if it has one. */
static void send_input(struct attachment *attachment, size_t start)
{
	const struct buf *input = &attachment->unacknowledged;
	if (!attachment->greeted || attachment->input_refused)
		return;
	for (; start < input->length; start += INPUT_MESSAGE_BYTES) {
		auto_buf struct buf message = {0};
		buf_append_u8(&message, CHANNEL_INPUT);
		buf_append_u64(&message, attachment->acknowledged + start);
		buf_append(&message, input->data + start,
			   MIN(input->length - start, INPUT_MESSAGE_BYTES));
		websocket_client_send(attachment->socket, true, &message);
	}
	if (attachment->input_ended)
		send_json(attachment, json_pack("{s:s}", "type", "eof"));
}

static void refuse_input(struct attachment *attachment)
{
	attachment->input_refused = true;
	buf_free(&attachment->unacknowledged);
}

static int acknowledge(struct attachment *attachment, int64_t offset, struct error *err)
{
	struct buf *input = &attachment->unacknowledged;
	if (attachment->input_refused)
		return 0;
	if (offset < (int64_t)attachment->acknowledged)
		return fail(err, E_INTERNAL, "the server has lost input that it acknowledged");
	if (input->length > 0)
		buf_consume(input, MIN((uint64_t)offset - attachment->acknowledged, input->length));
	attachment->acknowledged = (uint64_t)offset;
	wait_wake();
	return 0;
}

static void set_away(struct attachment *attachment, bool away)
{
	if (attachment->away != away && attachment->events->away != NULL)
		attachment->events->away(attachment->context, away);
	attachment->away = away;
}

static int take_hello(struct attachment *attachment, const json_t *hello, struct error *err)
{
	attachment->endpoint->has_answered = true;
	attachment->greeted = true;
	attachment->greeted_ms = clock_steady_ms();
	set_away(attachment, false);
	if (attachment->offset < 0 || attachment->wants_repaint)
		attachment->offset = json_get_int(hello, "offset", 0);
	if (json_is_integer(json_object_get(json_object_get(hello, "process"), "exit_offset")))
		refuse_input(attachment);
	else
		send_size(attachment);
	if (acknowledge(attachment, json_get_int(hello, "input_offset", 0), err) < 0)
		return -1;
	send_input(attachment, 0);
	return 0;
}

/* A process may close its input or finish at any time. Input that was already on its way is then
 * refused too, as leaving a hole. */
static int take_error(struct attachment *attachment, const json_t *message, struct error *err)
{
	json_to_error(message, err);
	bool closed = err->code == E_NOT_FOUND ||
		      (err->code == E_CONFLICT && (!err->has_offset || attachment->input_refused));
	if (!closed || json_get_bool(message, "fatal"))
		return -1;
	refuse_input(attachment);
	return 0;
}

static void take_gap(struct attachment *attachment, const json_t *gap)
{
	int64_t from = attachment->offset;
	attachment->offset = MAX(from, json_get_int(gap, "to", 0));
	if (attachment->offset > from)
		attachment->events->gap(attachment->context, (uint64_t)from,
					(uint64_t)attachment->offset);
}

static void take_repaint(struct attachment *attachment, const json_t *repaint)
{
	const json_t *data = json_object_get(repaint, "data");
	if (attachment->wants_repaint && json_is_string(data))
		attachment->events->repaint(attachment->context, json_string_value(data),
					    json_string_length(data));
	attachment->wants_repaint = false;
}

static void disconnect(struct attachment *attachment)
{
	websocket_client_close(attachment->socket);
	attachment->socket = NULL;
	attachment->greeted = false;
}

static int take_text(struct attachment *attachment, const uint8_t *text, size_t length,
		     struct error *err)
{
	auto_json json_t *message = json_parse(text, length, JSON_DEPTH_DEFAULT, err);
	if (message == NULL)
		return error_wrap(err, "the server sent a broken message");
	const char *type = json_get_text(message, "type", "");
	if (strcmp(type, "hello") == 0)
		return take_hello(attachment, message, err);
	if (strcmp(type, "error") == 0)
		return take_error(attachment, message, err);
	attachment->retry = (struct retry){0};
	if (strcmp(type, "input_ack") == 0)
		return acknowledge(attachment, json_get_int(message, "offset", 0), err);
	if (strcmp(type, "gap") == 0) {
		take_gap(attachment, message);
	} else if (strcmp(type, "repaint") == 0) {
		take_repaint(attachment, message);
	} else if (strcmp(type, "exit") == 0) {
		attachment->events->exited(attachment->context, message);
	} else if (strcmp(type, "end") == 0) {
		disconnect(attachment);
		attachment->events->ended(attachment->context, NULL);
	}
	return 0;
}

static int take_output(struct attachment *attachment, const uint8_t *message, size_t length,
		       struct error *err)
{
	if (length > 0 && message[0] != CHANNEL_STDOUT && message[0] != CHANNEL_STDERR)
		return 0;
	uint64_t offset = (uint64_t)attachment->offset;
	if (length < BINARY_HEADER_SIZE || load_u64(message + 1) != offset)
		return fail(err, E_INTERNAL,
			    "the server's output does not continue at offset %" PRIu64, offset);
	length -= BINARY_HEADER_SIZE;
	attachment->offset += (int64_t)length;
	attachment->wants_repaint = false;
	attachment->retry = (struct retry){0};
	attachment->events->output(attachment->context, message[0], offset,
				   message + BINARY_HEADER_SIZE, length);
	return 0;
}

static void recover(struct attachment *attachment, struct error err)
{
	if (attachment->greeted && clock_steady_ms() - attachment->greeted_ms >= HEALTHY_AFTER_MS)
		attachment->retry = (struct retry){0};
	disconnect(attachment);
	if (!retry_later(&attachment->retry, attachment->endpoint, attachment->next_try, &err))
		attachment->events->ended(attachment->context, &err);
	else if (clock_steady_ms() - attachment->retry.since_ms >= AWAY_AFTER_MS)
		set_away(attachment, true);
}

static void on_message(void *context, bool binary, const uint8_t *data, size_t length)
{
	struct error err;
	if ((binary ? take_output : take_text)(context, data, length, &err) < 0)
		recover(context, err);
}

static void on_closed(void *context, const struct error *err)
{
	struct attachment *attachment = context;
	attachment->socket = NULL;
	recover(attachment, *err);
}

static void on_refused(void *context, int status, const struct buf *body)
{
	struct error err;
	endpoint_refusal(((struct attachment *)context)->endpoint, status, body, &err);
	on_closed(context, &err);
}

static void open_socket(void *context)
{
	static const struct websocket_client_events events = {
		.message = on_message, .refused = on_refused, .closed = on_closed};
	struct attachment *attachment = context;
	struct endpoint *endpoint = attachment->endpoint;
	attachment->connect_on_resume = attachment->paused;
	if (attachment->paused)
		return;
	auto_buf struct buf query = {0};
	if (attachment->wants_repaint)
		buf_append_text(&query, "/attach?repaint=true");
	else
		buf_printf(&query, "/attach?offset=%" PRId64, attachment->offset);
	if (attachment->writer[0] != '\0')
		buf_printf(&query, "&writer=%s", attachment->writer);
	auto_free char *path = address_path(&attachment->address, buf_text(&query));
	auto_free char *target = endpoint_target(endpoint, path);
	auto_free char *headers = endpoint_headers(endpoint, attachment->address.uid);
	attachment->socket =
		websocket_client_open(endpoint->http, target, headers, &events, attachment);
}

struct attachment *attachment_open(struct endpoint *endpoint, const struct process_address *address,
				   int64_t offset, const char *writer,
				   const struct attachment_events *events, void *context)
{
	struct attachment *attachment = mem_alloc(sizeof *attachment);
	*attachment = (struct attachment){.endpoint = endpoint,
					  .address = *address,
					  .events = events,
					  .context = context,
					  .offset = offset,
					  .wants_repaint = offset == OFFSET_REPAINT,
					  .input_refused = writer == NULL,
					  .next_try = timer_new(open_socket, attachment)};
	if (writer != NULL)
		text_copy(attachment->writer, ID_SIZE, writer);
	timer_start(attachment->next_try, 0);
	return attachment;
}

void attachment_close(struct attachment *attachment)
{
	disconnect(attachment);
	timer_free(attachment->next_try);
	buf_free(&attachment->unacknowledged);
	free(attachment);
}

void attachment_set_reading(struct attachment *attachment, bool reading)
{
	attachment->paused = !reading;
	if (attachment->socket != NULL) {
		websocket_client_set_reading(attachment->socket, reading);
	} else if (reading && attachment->connect_on_resume) {
		attachment->retry = (struct retry){0};
		timer_start(attachment->next_try, 0);
	}
}

int64_t attachment_offset(const struct attachment *attachment)
{
	return attachment->offset;
}

void attachment_write(struct attachment *attachment, const void *data, size_t length)
{
	attachment->written += length;
	if (!attachment_takes_input(attachment) || attachment->written <= attachment->acknowledged)
		return;
	/* Another client may have resized the terminal. It fits whoever types. */
	if (clock_steady_ms() - attachment->size_sent_ms >= SIZE_STALE_MS)
		send_size(attachment);
	size_t fresh = MIN(length, attachment->written - attachment->acknowledged);
	buf_append(&attachment->unacknowledged, (const uint8_t *)data + length - fresh, fresh);
	send_input(attachment, attachment->unacknowledged.length - fresh);
}

void attachment_end_input(struct attachment *attachment)
{
	attachment->input_ended = true;
	send_input(attachment, attachment->unacknowledged.length);
}

size_t attachment_backlog(const struct attachment *attachment)
{
	return attachment->unacknowledged.length;
}

bool attachment_takes_input(const struct attachment *attachment)
{
	return !attachment->input_ended && !attachment->input_refused;
}

void attachment_resize(struct attachment *attachment, struct terminal_size size)
{
	attachment->size = size;
	send_size(attachment);
}
