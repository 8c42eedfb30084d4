#include "server/egress/connection.h"

#include "base/net/blocking.h"
#include "server/egress/relay.h"
#include "sessions/network/egress.h"
#include "sessions/secrets/grants.h"

#include <unistd.h>

/* For the request's head, and at the end for the far side to take what is left. */
#define PATIENCE_MS 60000
#define RETRY_MS 1000
/* Each takes a thread. */
#define DIALS_MAX 512

static size_t dials;

void egress_close(struct egress *egress)
{
	struct gateway *gateway = egress->gateway;
	call_cancel(egress->call);
	egress->call = NULL;
	timer_stop(egress->deadline);
	/* The thread still has it. */
	if (egress->phase == DIALLING)
		return;
	relay_free(egress);
	timer_free(egress->deadline);
	buf_free(&egress->inbound);
	proxy_request_free(&egress->request);
	json_decref(egress->dial.policy);
	LIST_REMOVE(egress, entry);
	gateway->count--;
	gateway->awaited -= egress->phase == AWAITED;
	free(egress);
	gateway_refill(gateway);
}

static void on_deadline(void *egress)
{
	egress_close(egress);
}

static void refuse(struct egress *egress, const struct error *err)
{
	struct gateway *gateway = egress->gateway;
	egress->phase = REFUSED;
	if (err->code == E_FORBIDDEN)
		egress_record_refusal(gateway->uid, &egress->dial.target, err->message);
	if (egress->is_forward) {
		egress_close(egress);
		return;
	}
	auto_buf struct buf reply = {0};
	proxy_explain(&egress->request.target, gateway->sandbox, err, &reply);
	call_write(egress->call, reply.data, reply.length);
	call_end_body(egress->call);
	call_resume(egress->call);
	timer_start(egress->deadline, PATIENCE_MS);
}

/* Dialling */

static void run_dial(void *context)
{
	dial_run(&((struct egress *)context)->dial);
}

static void on_dialled(void *context)
{
	struct egress *egress = context;
	struct dial *dial = &egress->dial;
	dials--;
	egress->phase = RELAYING;
	if (egress->call != NULL && dial->fd < 0) {
		refuse(egress, &dial->failure);
	} else if (egress->call != NULL && dial_is_allowed(dial, egress->gateway->policy)) {
		relay_begin(egress);
	} else {
		if (dial->fd >= 0)
			close(dial->fd);
		egress_close(egress);
	}
}

static void begin_dialling(struct egress *egress)
{
	struct dial *dial = &egress->dial;
	struct error err;
	timer_stop(egress->deadline);
	dial->policy = json_incref(egress->gateway->policy);
	/* Before any look-up, since a name could itself carry data out. */
	if (policy_judge(dial->policy, &dial->target) == VERDICT_REFUSED) {
		fail(&err, E_FORBIDDEN, "no egress rule allows it%s",
		     grants_find(egress->gateway->uid, &dial->target).count > 0
			     ? ", which a secret's host needs too"
			     : "");
		refuse(egress, &err);
	} else if (dials == DIALS_MAX) {
		fail(&err, E_UNAVAILABLE, "the server is making %d connections already; try again",
		     DIALS_MAX);
		refuse(egress, &err);
	} else {
		dials++;
		egress->phase = DIALLING;
		blocking_run(run_dial, on_dialled, egress);
	}
}

/* From the sandbox */

static void read_request(struct egress *egress)
{
	struct error err;
	int status = proxy_request_read(&egress->request, &egress->inbound, &err);
	if (status < 0) {
		refuse(egress, &err);
	} else if (status > 0) {
		egress->dial.target = egress->request.target;
		egress->dial.for_request = !egress->request.is_tunnel;
		begin_dialling(egress);
	} else if (egress->inside_ended) {
		egress_close(egress);
	}
}

static void on_accepted(void *context, const json_t *head)
{
	struct egress *egress = context;
	struct gateway *gateway = egress->gateway;
	int64_t port = json_get_int(head, "port", 0);
	egress->phase = READING_REQUEST;
	egress->is_forward = port != 0;
	gateway->awaited--;
	gateway_refill(gateway);
	if (!egress->is_forward)
		timer_start(egress->deadline, PATIENCE_MS);
	else if (policy_find_forward(gateway->policy, (int)port, &egress->dial.target))
		begin_dialling(egress);
	else
		egress_close(egress);
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct egress *egress = context;
	bool was_ended = egress->inside_ended;
	egress->inside_ended |= piece->kind == PIECE_END;
	if (egress->phase == RELAYING && !was_ended)
		return relay_from_inside(egress, piece->data, piece->length);
	if (egress->phase == RELAYING || egress->phase == REFUSED)
		return true;
	buf_append(&egress->inbound, piece->data, piece->length);
	if (egress->phase == DIALLING)
		return false;
	read_request(egress);
	return true;
}

static void on_writable(void *context)
{
	struct egress *egress = context;
	if (egress->outside != NULL)
		stream_set_reading(egress->outside, true);
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct egress *egress = context;
	egress->call = NULL;
	if (egress->phase == AWAITED && outcome->err != NULL &&
	    outcome->err->code == E_LIMIT_REACHED)
		timer_start(egress->gateway->retry, RETRY_MS);
	else if (egress->phase == AWAITED)
		egress->gateway->link_broken = true;

	if (outcome->err == NULL && egress->outside != NULL && stream_backlog(egress->outside) > 0)
		timer_start(egress->deadline, PATIENCE_MS);
	else
		egress_close(egress);
}

void egress_await(struct gateway *gateway)
{
	static const struct call_events events = {on_accepted, on_piece, on_writable, on_done};
	struct egress *egress = mem_alloc(sizeof *egress);
	egress->gateway = gateway;
	egress->deadline = timer_new(on_deadline, egress);
	LIST_INSERT_HEAD(&gateway->connections, egress, entry);
	gateway->count++;
	gateway->awaited++;
	auto_json json_t *args = json_pack("{s:s}", "sandbox", gateway->sandbox);
	struct call_request request = {.operation = "acceptConnection",
				       .args = args,
				       .caller.role = ROLE_SERVER,
				       .sandbox_uid = gateway->uid};
	egress->call = call_start(&request, &events, egress);
}

void egress_review(struct gateway *gateway)
{
	for (struct egress *egress = LIST_FIRST(&gateway->connections), *next; egress != NULL;
	     egress = next) {
		next = LIST_NEXT(egress, entry);
		if (egress->phase == RELAYING && !relay_may_go_on(egress))
			egress_close(egress);
	}
}
