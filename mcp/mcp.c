/* The life of an exchange: its requests, their progress and cancellation, and the one reply. */
#include "mcp/mcp.h"

#include "base/map.h"
#include "base/net/loop.h"
#include "mcp/protocol.h"
#include "sessions/access/access.h"

#define BATCH_MAX 32
#define FIRST_PROGRESS_MS 1000
#define PROGRESS_INTERVAL_MS 5000

struct request {
	struct mcp_exchange *exchange;
	struct message message;
	struct job *job;        /* while its tool runs */
	struct buf cancel_name; /* its key in `cancellable`, if it is there */
};

struct mcp_exchange {
	json_t *body;
	const struct mcp_envelope *envelope;
	const struct mcp_events *events;
	void *context;
	struct request *requests;
	size_t count;
	size_t unsettled;
	bool is_batch;
	struct timer *next_step;
	struct timer *progress_timer;
	int64_t progress;
};

/* Running tool calls, by session and request id. Every client counts its ids from 0, so a call
 * without a session cannot be told from another's, and only a disconnect ends its wait. */
static struct map cancellable;

static struct buf cancel_name(const struct mcp_envelope *envelope, const json_t *id)
{
	struct buf name = {0};
	if (envelope->session != NULL && id != NULL) {
		auto_free char *session =
			access_scoped_name(&envelope->scope.caller, envelope->session);
		buf_printf(&name, "%s\n", session);
		json_append(&name, id);
	}
	return name;
}

static struct request *find_cancellable(const struct buf *name)
{
	return name->length == 0 ? NULL : map_get(&cancellable, name->data, name->length);
}

static void stop_request(struct request *request)
{
	if (find_cancellable(&request->cancel_name) == request)
		map_remove(&cancellable, request->cancel_name.data, request->cancel_name.length);
	buf_free(&request->cancel_name);
	job_abandon(request->job);
	request->job = NULL;
}

void mcp_abandon(struct mcp_exchange *exchange)
{
	if (exchange == NULL)
		return;
	for (size_t i = 0; i < exchange->count; i++) {
		stop_request(&exchange->requests[i]);
		json_decref(exchange->requests[i].message.reply);
	}
	timer_free(exchange->next_step);
	timer_free(exchange->progress_timer);
	json_decref(exchange->body);
	free(exchange->requests);
	free(exchange);
}

static json_t *collect_batch(const struct mcp_exchange *exchange, enum mcp_verdict *verdict)
{
	auto_json json_t *replies = json_array();
	*verdict = MCP_ACCEPTED;
	for (size_t i = 0; i < exchange->count; i++) {
		const struct message *message = &exchange->requests[i].message;
		if (message->reply != NULL)
			json_array_append(replies, message->reply);
		if (message->verdict == MCP_CANCELLED)
			*verdict = MCP_CANCELLED;
	}
	if (json_array_size(replies) == 0)
		return NULL;
	*verdict = MCP_ANSWERED;
	return json_incref(replies);
}

static void deliver(void *context)
{
	struct mcp_exchange *exchange = context;
	const struct message *first = &exchange->requests[0].message;
	enum mcp_verdict verdict = first->verdict;
	auto_json json_t *reply =
		exchange->is_batch ? collect_batch(exchange, &verdict) : json_incref(first->reply);
	exchange->events->done(exchange->context, verdict, reply);
	mcp_abandon(exchange);
}

static void settle(struct request *request)
{
	stop_request(request);
	if (--request->exchange->unsettled == 0)
		timer_start(request->exchange->next_step, 0);
}

/* Takes `notification`, which may be NULL. */
static void notify(const struct mcp_exchange *exchange, json_t *notification)
{
	if (notification != NULL && exchange->envelope->can_notify)
		exchange->events->notify(exchange->context, notification);
	json_decref(notification);
}

static void report_progress(void *context)
{
	struct mcp_exchange *exchange = context;
	exchange->progress++;
	for (size_t i = 0; i < exchange->count; i++) {
		const struct request *request = &exchange->requests[i];
		if (request->job != NULL)
			notify(exchange, message_progress(&request->message, exchange->progress,
							  request->job->activity));
	}
	timer_start(exchange->progress_timer, PROGRESS_INTERVAL_MS);
}

static void tool_done(void *context, json_t *result)
{
	struct request *request = context;
	request->job = NULL;
	message_answer(&request->message, result);
	settle(request);
}

static void start_tool(struct request *request)
{
	const struct mcp_exchange *exchange = request->exchange;
	const struct message *message = &request->message;
	struct mcp_scope scope = exchange->envelope->scope;
	auto_free char *member_key = NULL;
	if (exchange->is_batch && scope.idempotency_key != NULL) {
		member_key =
			mem_printf("%s#%td", scope.idempotency_key, request - exchange->requests);
		scope.idempotency_key = member_key;
	}
	request->job = tool_start(message->tool, json_object_get(message->params, "arguments"),
				  &scope, tool_done, request);
	if (!message->modern)
		request->cancel_name = cancel_name(exchange->envelope, message->id);
	if (request->cancel_name.length > 0)
		map_put(&cancellable, request->cancel_name.data, request->cancel_name.length,
			request);
}

static void cancel(const struct request *request)
{
	auto_buf struct buf name = cancel_name(
		request->exchange->envelope, json_object_get(request->message.params, "requestId"));
	struct request *target = find_cancellable(&name);
	if (target != NULL) {
		target->message.verdict = MCP_CANCELLED;
		settle(target);
	}
}

static void act(struct request *request)
{
	struct message *message = &request->message;
	switch (message->action) {
	case MESSAGE_CALL_TOOL:
		start_tool(request);
		return;
	case MESSAGE_LISTEN:
		notify(request->exchange, subscription_acknowledgement(message));
		if (request->exchange->envelope->can_notify)
			return;
		message_answer(message, subscription_result(message));
		break;
	case MESSAGE_CANCEL:
		cancel(request);
		break;
	case MESSAGE_SETTLED:
		break;
	}
	settle(request);
}

static void advance(void *context)
{
	struct mcp_exchange *exchange = context;
	if (exchange->unsettled == 0) {
		deliver(exchange);
		return;
	}
	timer_start(exchange->progress_timer, FIRST_PROGRESS_MS);
	for (size_t i = 0; i < exchange->count; i++)
		act(&exchange->requests[i]);
}

static void read_body(struct mcp_exchange *exchange)
{
	json_t *body = exchange->body;
	size_t size = json_array_size(body);
	exchange->is_batch =
		size > 0 && size <= BATCH_MAX && revision_has_batches(exchange->envelope->version);
	exchange->count = exchange->unsettled = exchange->is_batch ? size : 1;
	exchange->requests = mem_alloc(exchange->count * sizeof *exchange->requests);
	for (size_t i = 0; i < exchange->count; i++) {
		struct request *request = &exchange->requests[i];
		request->exchange = exchange;
		if (exchange->is_batch)
			message_read(&request->message, json_array_get(body, i), exchange->envelope,
				     true);
		else if (!json_is_array(body))
			message_read(&request->message, body, exchange->envelope, false);
		else
			message_refuse(&request->message, RPC_INVALID_REQUEST,
				       "only revision 2025-03-26 has batches, of 1 to %d messages",
				       BATCH_MAX);
	}
}

struct mcp_exchange *mcp_start(json_t *body, const struct mcp_envelope *envelope,
			       const struct mcp_events *events, void *context)
{
	struct mcp_exchange *exchange = mem_alloc(sizeof *exchange);
	*exchange = (struct mcp_exchange){
		.body = json_incref(body),
		.envelope = envelope,
		.events = events,
		.context = context,
		.next_step = timer_new(advance, exchange),
		.progress_timer = timer_new(report_progress, exchange),
	};
	read_body(exchange);
	timer_start(exchange->next_step, 0);
	return exchange;
}

json_t *mcp_unreadable(const struct error *err)
{
	struct message message = {0};
	message_refuse(&message, err->code == E_INVALID ? RPC_PARSE_ERROR : RPC_INVALID_REQUEST,
		       "%s", err->message);
	return message.reply;
}
