#include "server/egress/relay.h"

#include "base/fd.h"
#include "server/flags.h"
#include "sessions/network/egress.h"

#include <sys/socket.h>

#define BACKLOG_FULL (512 * KIB)
#define TLS_HANDSHAKE_RECORD 22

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
		egress_close(egress);
	else if (egress->call != NULL && backlog < BACKLOG_FULL)
		call_resume(egress->call);
}

static void on_outside_ended(void *context, int error)
{
	struct egress *egress = context;
	egress->has_spoken = true;
	if (error != 0)
		egress_close(egress);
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

void relay_begin(struct egress *egress)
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

bool relay_from_inside(struct egress *egress, const uint8_t *data, size_t length)
{
	bool has_room = pass_on(egress, data, length);
	if (egress->inside_ended)
		on_outside_sent(egress);
	return has_room;
}

/* A tunnel that would now get a secret is cut too, so that its client connects again. */
bool relay_may_go_on(const struct egress *egress)
{
	struct target host = egress->dial.target;
	if (!dial_is_allowed(&egress->dial, egress->gateway->policy))
		return false;
	if (egress->interception != NULL)
		return interception_is_allowed(egress->interception);
	return !egress->is_tls || !interception_is_wanted(egress->gateway, &host);
}

void relay_free(struct egress *egress)
{
	/* A reset keeps a broken stream from looking whole. */
	if (egress->outside != NULL && !egress->outside_shut)
		setsockopt(stream_fd(egress->outside), SOL_SOCKET, SO_LINGER,
			   &(struct linger){.l_onoff = 1}, sizeof(struct linger));
	stream_close(egress->outside);
	interception_free(egress->interception);
}
