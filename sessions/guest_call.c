#include "sessions/guest_call.h"

#include "base/clock.h"
#include "sessions/api.h"
#include "sessions/handlers.h"
#include "sessions/idempotency.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/channel.h"
#include "sessions/link/link.h"
#include "sessions/sandbox.h"

/* How long a change whose caller has left may still take, as input does that is not being read. */
#define ORPHAN_MS 600000

struct relay {
	struct channel *channel;
	bool eof_sent;
	bool eof_delivered;
	bool orphaned;
	uint64_t delivered;
};

static void send_body(struct call *call, struct relay *relay)
{
	/* Consuming may bring more body at once. */
	for (size_t sent = 1; sent > 0 && call->body.length > 0;) {
		sent = channel_send(relay->channel, call->body.data, call->body.length);
		call_consume_body(call, sent);
	}
	if (call->body_ended && call->body.length == 0 && !relay->eof_sent) {
		channel_send_eof(relay->channel);
		relay->eof_sent = true;
	}
}

static void deliver_reply(struct call *call, struct relay *relay)
{
	struct channel *channel = relay->channel;
	auto_json json_t *head = channel_take_head(channel);
	if (head != NULL)
		call_send_head(call, head);
	size_t length = channel->inbound.length;
	if (length > 0 && (!call->paused || call->abandoned)) {
		call_send_piece(call, &(struct piece){.offset = relay->delivered,
						      .data = channel->inbound.data,
						      .length = length});
		relay->delivered += length;
		channel_consume(channel, length);
	}
	if (channel->data_ended && channel->inbound.length == 0 && !relay->eof_delivered) {
		relay->eof_delivered = true;
		call_send_piece(call,
				&(struct piece){.kind = PIECE_END, .offset = relay->delivered});
	}
}

static bool is_change(const struct call *call)
{
	return (call->operation->flags & OPERATION_CHANGES) != 0;
}

/* Decides whether to stop early. E_UNAVAILABLE says that a change may still have been made. */
static int check_wanted(struct call *call, struct relay *relay, struct error *err)
{
	if (!call->abandoned)
		return 0;
	if (!is_change(call) || !call->body_ended)
		return fail(err, E_TIMEOUT, "the caller left");
	if (!relay->orphaned)
		call_set_deadline(call, ORPHAN_MS);
	relay->orphaned = true;
	return call->expired ? fail(err, E_UNAVAILABLE, "the caller left") : 0;
}

/* The server's own calls keep no sandbox awake. */
static void count_call(const struct call *call, int change)
{
	struct sandbox *sandbox = call->sandbox;
	if (call->caller.role == ROLE_SERVER || (call->operation->flags & OPERATION_PASSIVE))
		return;
	sandbox->open_calls += (size_t)change;
	if (!(call->operation->flags & (OPERATION_TUNNEL | OPERATION_ENDLESS)))
		sandbox->brief_calls += (size_t)change;
	sandbox->used_at = clock_steady_ms();
	if (sandbox->holder != NULL)
		call_wake(sandbox->holder);
}

static void finish(struct call *call, struct channel *channel, const struct error *err)
{
	struct error cause;
	if (err == NULL && channel->failure.code != E_NONE) {
		cause = channel->failure;
		if (channel->broken)
			sandbox_check_reachable(call->sandbox, &cause);
		err = &cause;
	}
	/* An empty result is no result. */
	json_t *result = err == NULL && json_object_size(channel->result) > 0
				 ? json_incref(channel->result)
				 : NULL;
	channel_close(channel);
	count_call(call, -1);
	if (err != NULL)
		call_fail(call, err);
	else
		call_succeed(call, result);
}

static void pump(struct call *call)
{
	struct relay *relay = call->state;
	struct channel *channel = relay->channel;
	deliver_reply(call, relay);
	if (!channel->ended)
		send_body(call, relay);

	struct error err;
	if (channel->ended && channel->inbound.length == 0)
		finish(call, channel, NULL);
	else if (check_wanted(call, relay, &err) < 0)
		finish(call, channel, &err);
	else
		call_wait(call, NULL, pump);
}

json_t *guest_arguments(const struct call *call)
{
	json_t *args = json_copy(call->args);
	json_object_del(args, "sandbox");
	return args;
}

void guest_call(struct call *call, const char *method, json_t *args, unsigned flags)
{
	bool keyed = (flags & GUEST_KEYED) && call->claim != NULL;
	auto_json json_t *request = json_pack("{s:s, s:o, s:s*}", "method", method, "args", args,
					      "key", keyed ? call->key : NULL);
	struct error err;
	struct channel *channel = NULL;
	if (!keyed || idempotency_entrust_to_guest(call, &err) == 0)
		channel = channel_open(call->sandbox->link, call, request, &err);
	if (channel == NULL) {
		call_fail(call, &err);
		return;
	}
	const struct api_route *route = api_find(call->operation->name);
	if (!(call->operation->flags & OPERATION_TUNNEL) &&
	    (route == NULL || route->body != API_BODY_BYTES))
		call->body_ended = true;
	struct relay *relay = call_new_state(call, sizeof *relay);
	relay->channel = channel;
	count_call(call, 1);
	pump(call);
}

static void pass_on(struct call *call)
{
	guest_call(call, call->operation->guest_method, guest_arguments(call), GUEST_KEYED);
}

void guest_operation(struct call *call)
{
	sandbox_await_running(call, pass_on);
}

void running_guest_operation(struct call *call)
{
	if (link_is_ready(call->sandbox->link))
		guest_call(call, call->operation->guest_method, guest_arguments(call), 0);
	else
		call_refuse(call, E_UNAVAILABLE, "sandbox \"%s\" is not running",
			    call->sandbox->row.id);
}
