#include "guest/calls/call.h"

#include "base/map.h"
#include "guest/calls/methods.h"
#include "guest/calls/results.h"

#include <sys/param.h>

/* Credit is given back in steps, rather than with a frame for each frame. */
#define CREDIT_STEP (LINK_CALL_CREDIT / 4)
/* Abandoned keyed calls are no longer counted by the server, so they get room of their own. */
#define CALLS_MAX (2 * (size_t)LINK_CALLS_MAX)

static TAILQ_HEAD(call_list, call) calls = TAILQ_HEAD_INITIALIZER(calls);
static size_t call_count;
static struct map calls_by_channel;
static struct map originals_by_key;

static void begin(struct call *call);

static void detach(struct call *call)
{
	map_remove(&calls_by_channel, NUMBER_KEY(call->channel));
	connection_withdraw(&call->sender);
	call->channel = 0;
}

static void call_free(struct call *call)
{
	detach(call);
	TAILQ_REMOVE(&calls, call, entry);
	call_count--;
	if (call->handler != NULL)
		call->handler->release(call);
	if (call->original != NULL)
		TAILQ_REMOVE(&call->original->repeats, call, repeat_entry);
	if (call->key != NULL && map_get(&originals_by_key, TEXT_KEY(call->key)) == call)
		map_remove(&originals_by_key, TEXT_KEY(call->key));
	/* They find the result if there is one. Otherwise the first of them has its own try. */
	while (!TAILQ_EMPTY(&call->repeats)) {
		struct call *repeat = TAILQ_FIRST(&call->repeats);
		TAILQ_REMOVE(&call->repeats, repeat, repeat_entry);
		repeat->original = NULL;
		begin(repeat);
	}
	buf_free(&call->body);
	json_decref(call->request);
	free(call);
}

static void send_frame(struct call *call, enum link_type type, const void *payload, size_t length)
{
	if (call->channel != 0)
		link_append(connection_outgoing(), type, call->channel, payload, length);
}

/* Takes `value`. Returns the payload that it sent. */
static struct buf send_result(struct call *call, const char *member, json_t *value)
{
	auto_json json_t *object = json_pack("{s:o}", member, value);
	struct buf payload = {0};
	json_append(&payload, object);
	send_frame(call, LINK_RESULT, payload.data, payload.length);
	return payload;
}

void call_succeed(struct call *call, json_t *result)
{
	auto_buf struct buf payload = send_result(call, "result", result);
	if (call->key != NULL)
		results_keep(call->key, buf_take(&payload));
	call_free(call);
}

void call_fail(struct call *call, const struct error *err)
{
	struct buf payload = send_result(call, "error", json_from_error(err));
	buf_free(&payload);
	call_free(call);
}

/* Returns false if another call with this key has done the work, or is doing it. */
static bool claim_key(struct call *call)
{
	const struct buf *result = results_find(call->key);
	if (result != NULL) {
		send_frame(call, LINK_RESULT, result->data, result->length);
		call_free(call);
		return false;
	}
	call->original = map_get(&originals_by_key, TEXT_KEY(call->key));
	if (call->original != NULL) {
		TAILQ_INSERT_TAIL(&call->original->repeats, call, repeat_entry);
		return false;
	}
	map_put(&originals_by_key, TEXT_KEY(call->key), call);
	return true;
}

static void begin(struct call *call)
{
	if (call->key != NULL && !claim_key(call))
		return;
	struct error err;
	if (method_start(json_get_text(call->request, "method", ""), call, &err) < 0)
		call_fail(call, &err);
}

static void progress(struct call *call)
{
	if (call->handler != NULL && call->handler->progress != NULL)
		call->handler->progress(call);
}

static void resume_sending(struct sender *sender)
{
	progress(container_of(sender, struct call, sender));
}

int call_open(uint32_t channel, json_t *request, struct error *err)
{
	if (map_get(&calls_by_channel, NUMBER_KEY(channel)) != NULL)
		return fail(err, E_INVALID, "channel %u already has a call", channel);
	struct call *call = mem_alloc(sizeof *call);
	call->request = json_incref(request);
	call->args = json_object_get(request, "args");
	call->key = json_get_text(request, "key", NULL);
	call->channel = channel;
	call->send_credit = LINK_CALL_CREDIT;
	call->sender.resume = resume_sending;
	TAILQ_INIT(&call->repeats);
	TAILQ_INSERT_TAIL(&calls, call, entry);
	map_put(&calls_by_channel, NUMBER_KEY(channel), call);
	if (++call_count <= CALLS_MAX) {
		begin(call);
		return 0;
	}
	struct error refusal;
	fail(&refusal, E_LIMIT_REACHED, "the sandbox has too many calls under way: try again");
	call_fail(call, &refusal);
	return 0;
}

static void abandon(struct call *call)
{
	if (call->key == NULL || !call->body_ended) {
		call_free(call);
		return;
	}
	detach(call);
	progress(call);
}

void calls_abandon(void)
{
	/* Abandoning one call can end others, so this rotates the list instead of walking it. The
	 * newest go first, or a repeat would be started only to be abandoned. */
	while (calls_by_channel.count > 0) {
		struct call *call = TAILQ_LAST(&calls, call_list);
		TAILQ_REMOVE(&calls, call, entry);
		TAILQ_INSERT_HEAD(&calls, call, entry);
		if (call->channel != 0)
			abandon(call);
	}
}

int call_receive(const struct link_frame *frame, struct error *err)
{
	struct call *call = map_get(&calls_by_channel, NUMBER_KEY(frame->channel));
	if (call == NULL)
		return 0;
	switch (frame->type) {
	case LINK_CANCEL:
		abandon(call);
		return 0;
	case LINK_CREDIT:
		call->send_credit += load_u32(frame->payload);
		break;
	case LINK_EOF:
		call->body_ended = true;
		break;
	default:
		if (call->body_ended ||
		    call->consumed + call->body.length + frame->length > LINK_CALL_CREDIT)
			return fail(err, E_INVALID, "DATA came after EOF, or without credit");
		buf_append(&call->body, frame->payload, frame->length);
	}
	progress(call);
	return 0;
}

void call_continue(struct call *call, const struct call_handler *handler, void *state)
{
	call->handler = handler;
	call->state = state;
	progress(call);
}

void call_consume(struct call *call, size_t length)
{
	buf_consume(&call->body, length);
	call->consumed += length;
	if (call->consumed < CREDIT_STEP || call->body_ended)
		return;
	link_append_header(connection_outgoing(), LINK_CREDIT, call->channel, sizeof(uint32_t));
	buf_append_u32(connection_outgoing(), (uint32_t)call->consumed);
	call->consumed = 0;
}

void call_send_head(struct call *call, const void *head, size_t length)
{
	send_frame(call, LINK_HEAD, head, length);
}

void call_send_eof(struct call *call)
{
	send_frame(call, LINK_EOF, NULL, 0);
}

size_t call_send_data(struct call *call, const void *data, size_t length)
{
	if (call->channel == 0)
		return length;
	size_t sent = 0;
	while (sent < length && call->send_credit > 0 && connection_has_room(&call->sender)) {
		size_t piece = (size_t)MIN(call->send_credit, LINK_DATA_MAX);
		piece = MIN(piece, length - sent);
		send_frame(call, LINK_DATA, (const uint8_t *)data + sent, piece);
		call->send_credit -= piece;
		sent += piece;
	}
	return sent;
}
