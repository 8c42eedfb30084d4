#include "server/egress/connection.h"

#include "base/fd.h"
#include "base/net/blocking.h"
#include "base/net/stream.h"
#include "server/egress/dial.h"
#include "server/egress/intercept/interception.h"
#include "server/egress/proxy_request.h"
#include "server/flags.h"
#include "sessions/call.h"
#include "sessions/network/egress.h"
#include "sessions/secrets/grants.h"

#include <sys/socket.h>
#include <unistd.h>

#define BACKLOG_FULL (512 * KIB)
/* For the request's head, and at the end for the far side to take what is left. */
#define PATIENCE_MS 60000
#define RETRY_MS 1000
/* Each takes a thread. */
#define DIALS_MAX 512
#define TLS_HANDSHAKE_RECORD 22

enum phase {
	AWAITED,
	READING_REQUEST,
	DIALLING,
	RELAYING,
	REFUSED,
};

struct egress {
	struct gateway *gateway;
	LIST_ENTRY(egress) entry;
	enum phase phase;
	struct call *call; /* the sandbox's side; NULL once it has ended */
	bool inside_ended;
	bool is_forward; /* it came to a forwarded port, and speaks no HTTP */
	struct buf inbound;
	struct proxy_request request;
	struct dial dial;
	struct stream *outside; /* it leads to the interception, if there is one */
	struct interception *interception;
	bool has_spoken; /* either side */
	bool is_tls;
	bool outside_shut;
	struct timer *deadline;
};

static size_t dials;

static void close_egress(struct egress *egress)
{
	struct gateway *gateway = egress->gateway;
	call_cancel(egress->call);
	egress->call = NULL;
	timer_stop(egress->deadline);
	/* The thread still has it. */
	if (egress->phase == DIALLING)
		return;
	/* A reset keeps a broken stream from looking whole. */
	if (egress->outside != NULL && !egress->outside_shut)
		setsockopt(stream_fd(egress->outside), SOL_SOCKET, SO_LINGER,
			   &(struct linger){.l_onoff = 1}, sizeof(struct linger));
	stream_close(egress->outside);
	interception_free(egress->interception);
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
	close_egress(egress);
}

static void refuse(struct egress *egress, const struct error *err)
{
	struct gateway *gateway = egress->gateway;
	egress->phase = REFUSED;
	if (err->code == E_FORBIDDEN)
		egress_record_refusal(gateway->uid, &egress->dial.target, err->message);
	if (egress->is_forward) {
		close_egress(egress);
		return;
	}
	auto_buf struct buf reply = {0};
	proxy_explain(&egress->request.target, gateway->sandbox, err, &reply);
	call_write(egress->call, reply.data, reply.length);
	call_end_body(egress->call);
	call_resume(egress->call);
	timer_start(egress->deadline, PATIENCE_MS);
}

/* Relaying */

/* Once the sandbox has ended its side it may have left altogether, and only silence shows that. */
static void expect_more_soon(struct egress *egress)
{
	if (egress->outside_shut)
		timer_start(egress->deadline, flags.idle_timeout_ms);
}

static void on_outside_readable(void *context, struct buf *input)
{
	struct egress *egress = context;
	egress->has_spoken = true;
	if (egress->call != NULL && !call_write(egress->call, input->data, input->length))
		stream_set_reading(egress->outside, false);
	buf_consume(input, input->length);
	expect_more_soon(egress);
}

static void on_outside_sent(void *context)
{
	struct egress *egress = context;
	size_t backlog = stream_backlog(egress->outside);
	if (backlog == 0 && egress->inside_ended && !egress->outside_shut) {
		shutdown(stream_fd(egress->outside), SHUT_WR);
		egress->outside_shut = true;
		expect_more_soon(egress);
	}
	if (egress->call == NULL && backlog == 0)
		close_egress(egress);
	else if (egress->call != NULL && backlog < BACKLOG_FULL)
		call_resume(egress->call);
}

static void on_outside_ended(void *context, int error)
{
	struct egress *egress = context;
	egress->has_spoken = true;
	if (error != 0)
		close_egress(egress);
	else if (egress->call != NULL)
		call_end_body(egress->call);
}

static const struct stream_events outside_events = {on_outside_readable, on_outside_sent,
						    on_outside_ended};

/* Only TLS to a secret's host is looked into. Anything else to that host, such as SSH, is not. */
static void consider_interception(struct egress *egress, uint8_t first_byte)
{
	egress->has_spoken = true;
	egress->is_tls = first_byte == TLS_HANDSHAKE_RECORD;
	struct target host = egress->dial.target;
	int ours;
	int theirs;
	if (!egress->is_tls || !interception_is_wanted(egress->gateway, &host) ||
	    fd_socket_pair(&ours, &theirs) < 0)
		return;
	fd_set_nonblocking(ours);
	fd_set_nonblocking(theirs);
	egress->interception =
		interception_start(egress->gateway, &host, theirs, stream_detach(egress->outside));
	egress->outside = stream_open(ours, &outside_events, egress);
}

/* Returns whether there is room for more. */
static bool pass_on(struct egress *egress, const uint8_t *data, size_t length)
{
	bool is_opaque = egress->is_forward || egress->request.is_tunnel;
	if (is_opaque && length > 0 && !egress->has_spoken)
		consider_interception(egress, data[0]);
	struct buf *output = stream_output(egress->outside);
	if (is_opaque)
		buf_append(output, data, length);
	else if (proxy_request_pass_body(&egress->request, data, length, output) < 0)
		egress->inside_ended = true;
	return stream_backlog(egress->outside) < BACKLOG_FULL;
}

static void begin_relaying(struct egress *egress)
{
	egress_record_connection(egress->gateway->uid, &egress->dial.target);
	setsockopt(egress->dial.fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
	egress->outside = stream_open(egress->dial.fd, &outside_events, egress);
	if (egress->request.is_tunnel)
		call_write(egress->call, PROXY_TUNNEL_OPEN, sizeof PROXY_TUNNEL_OPEN - 1);
	else if (!egress->is_forward)
		proxy_request_pass_head(&egress->request, egress->dial.upstream_forwards,
					stream_output(egress->outside));
	pass_on(egress, egress->inbound.data, egress->inbound.length);
	buf_free(&egress->inbound);
	on_outside_sent(egress);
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
		begin_relaying(egress);
	} else {
		if (dial->fd >= 0)
			close(dial->fd);
		close_egress(egress);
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
		close_egress(egress);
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
		close_egress(egress);
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct egress *egress = context;
	bool was_ended = egress->inside_ended;
	egress->inside_ended |= piece->kind == PIECE_END;
	if (egress->phase == RELAYING && !was_ended) {
		bool has_room = pass_on(egress, piece->data, piece->length);
		if (egress->inside_ended)
			on_outside_sent(egress);
		return has_room;
	}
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
		close_egress(egress);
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

/* A tunnel that would now get a secret is cut too, so that its client connects again. */
static bool may_go_on(const struct egress *egress)
{
	struct target host = egress->dial.target;
	if (!dial_is_allowed(&egress->dial, egress->gateway->policy))
		return false;
	if (egress->interception != NULL)
		return interception_is_allowed(egress->interception);
	return !egress->is_tls || !interception_is_wanted(egress->gateway, &host);
}

void egress_review(struct gateway *gateway)
{
	for (struct egress *egress = LIST_FIRST(&gateway->connections), *next; egress != NULL;
	     egress = next) {
		next = LIST_NEXT(egress, entry);
		if (egress->phase == RELAYING && !may_go_on(egress))
			close_egress(egress);
	}
}
