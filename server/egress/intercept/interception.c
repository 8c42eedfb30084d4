#include "server/egress/intercept/interception.h"

#include "base/net/loop.h"
#include "base/net/stream.h"
#include "base/net/tls.h"
#include "server/egress/intercept/round_trip.h"
#include "server/egress/proxy_request.h"
#include "sessions/network/egress.h"
#include "sessions/secrets/authority.h"
#include "sessions/secrets/grants.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

#define BACKLOG_FULL (256 * KIB)
#define HANDSHAKE_MS 30000

enum ending {
	ENDING_NONE,
	ENDING_CLEAN,
	ENDING_ABRUPT, /* without TLS's farewell, so that a cut reply does not look whole */
	ENDING_DONE,
};

struct interception {
	struct parties parties;
	struct stream *inside;
	struct stream *outside; /* NULL once it is ending */
	struct timer *deadline;
	struct round_trip trip;
	bool is_reused;
	bool inside_ended;
	bool outside_shut;
	struct error outside_end; /* set once the host will send no more */
	bool outside_broke;
	enum ending ending;
};

static SSL_CTX *client_context;
static SSL_CTX *server_context;

static void prepare_contexts(void)
{
	if (client_context != NULL)
		return;
	client_context = tls_client_context(NULL, &(struct error){0});
	server_context = tls_bare_server_context();
}

int interception_configure(const char *const *ca_files, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		prepare_contexts();
		if (SSL_CTX_load_verify_locations(client_context, ca_files[i], NULL) != 1)
			return fail(err, E_INVALID,
				    "--egress-ca: cannot read PEM certificates from %s: %s",
				    ca_files[i], tls_take_reason());
	}
	return 0;
}

bool interception_is_wanted(const struct gateway *gateway, struct target *target)
{
	if (grants_find(gateway->uid, target).count > 0)
		return true;
	/* Programs do not ask a proxy for localhost, so it comes as a forward to its address. */
	if (strcmp(target->host, "127.0.0.1") != 0)
		return false;
	text_copy(target->host, sizeof target->host, "localhost");
	return grants_find(gateway->uid, target).count > 0;
}

static void end(struct interception *interception, enum ending ending)
{
	stream_close(interception->outside);
	interception->outside = NULL;
	timer_stop(interception->deadline);
	round_trip_free(&interception->trip);
	interception->ending = ending;
}

static void refuse(struct interception *interception, const struct error *err)
{
	const struct parties *parties = &interception->parties;
	if (err->code == E_FORBIDDEN)
		egress_record_refusal(parties->sandbox_uid, &parties->target, err->message);
	bool can_explain = interception->trip.reply_stage == STAGE_HEAD;
	if (can_explain)
		proxy_explain(&parties->target, parties->sandbox, err,
			      stream_output(interception->inside));
	end(interception, can_explain ? ENDING_CLEAN : ENDING_ABRUPT);
}

static int pass_request(struct interception *interception, struct error *err)
{
	struct round_trip *trip = &interception->trip;
	struct buf *input = stream_input(interception->inside);
	struct buf *out = stream_output(interception->outside);
	if (!trip->is_upgraded) {
		interception->parties.server_name =
			tls_server_name(stream_tls(interception->inside));
		return round_trip_pass_request(trip, &interception->parties, input, out, err);
	}
	buf_append(out, input->data, input->length);
	buf_consume(input, input->length);
	return 0;
}

static void pass_outside_end(struct interception *interception)
{
	struct round_trip *trip = &interception->trip;
	bool was_idle =
		interception->is_reused || (trip->request_stage == STAGE_HEAD &&
					    stream_tls_failure(interception->outside) == NULL &&
					    tls_is_established(stream_tls(interception->outside)));
	/* A client tries again by itself if a connection that it kept is closed under it. */
	if (trip->reply_stage == STAGE_HEAD && was_idle)
		end(interception, ENDING_CLEAN);
	else if (trip->reply_stage == STAGE_HEAD && trip->request_stage != STAGE_HEAD)
		refuse(interception, &interception->outside_end);
	else if (trip->reply_stage != STAGE_HEAD)
		end(interception,
		    round_trip_close_reply(trip, stream_output(interception->inside)) &&
				    !interception->outside_broke
			    ? ENDING_CLEAN
			    : ENDING_ABRUPT);
}

/* Returns whether another request may follow now. */
static bool pass_messages(struct interception *interception)
{
	struct round_trip *trip = &interception->trip;
	struct buf *from_host = stream_input(interception->outside);
	struct error err;
	/* Bytes that no request asked for would be taken for the reply to the next. */
	if (trip->request_stage == STAGE_HEAD && from_host->length > 0) {
		end(interception, ENDING_CLEAN);
		return false;
	}
	bool was_upgraded = trip->is_upgraded;
	if (pass_request(interception, &err) < 0 ||
	    (trip->request_stage != STAGE_HEAD &&
	     round_trip_pass_reply(trip, from_host, stream_output(interception->inside), &err) <
		     0)) {
		refuse(interception, &err);
	} else if (trip->is_upgraded != was_upgraded) {
		return true;
	} else if (trip->reply_stage == STAGE_DONE && !trip->is_upgraded && trip->is_last) {
		end(interception, ENDING_CLEAN);
	} else if (trip->reply_stage == STAGE_DONE && !trip->is_upgraded) {
		round_trip_free(trip);
		interception->is_reused = true;
		return true;
	} else if (interception->outside_end.code != E_NONE) {
		pass_outside_end(interception);
	}
	return false;
}

/* A client that has sent a whole request may still be waiting for the reply. */
static void pass_inside_end(struct interception *interception)
{
	if (interception->trip.request_stage != STAGE_DONE) {
		end(interception, ENDING_CLEAN);
	} else if (interception->trip.is_upgraded && !interception->outside_shut &&
		   stream_backlog(interception->outside) == 0) {
		stream_end_output(interception->outside);
		interception->outside_shut = true;
	}
}

/* The sandbox may go on sending, and must not block before it has read the last reply. */
static void wind_down(struct interception *interception)
{
	struct stream *inside = interception->inside;
	buf_consume(stream_input(inside), stream_input(inside)->length);
	stream_set_reading(inside, true);
	if (interception->ending == ENDING_DONE || stream_backlog(inside) > 0)
		return;
	if (interception->ending == ENDING_CLEAN && tls_is_established(stream_tls(inside)))
		stream_end_output(inside);
	else
		shutdown(stream_fd(inside), SHUT_WR);
	interception->ending = ENDING_DONE;
}

static void advance(void *context)
{
	struct interception *interception = context;
	while (interception->ending == ENDING_NONE && pass_messages(interception))
		;
	if (interception->ending == ENDING_NONE && interception->inside_ended)
		pass_inside_end(interception);
	if (interception->ending != ENDING_NONE) {
		wind_down(interception);
		return;
	}
	stream_set_reading(interception->outside,
			   stream_backlog(interception->inside) < BACKLOG_FULL);
	stream_set_reading(interception->inside,
			   stream_backlog(interception->outside) < BACKLOG_FULL &&
				   stream_input(interception->inside)->length < BACKLOG_FULL);
}

static void on_readable(void *interception, struct buf *input)
{
	advance(interception);
}

static void on_inside_ended(void *context, int error)
{
	struct interception *interception = context;
	interception->inside_ended = true;
	if (error != 0) {
		end(interception, ENDING_DONE);
		shutdown(stream_fd(interception->inside), SHUT_RDWR);
	}
	advance(interception);
}

static void on_outside_ended(void *context, int error)
{
	struct interception *interception = context;
	const struct error *failure = stream_tls_failure(interception->outside);
	interception->outside_broke = error != 0;
	if (failure != NULL && failure->code == E_FORBIDDEN)
		fail(&interception->outside_end, E_UNAVAILABLE,
		     "%s; for a private authority, the server needs --egress-ca", failure->message);
	else
		fail(&interception->outside_end, E_UNAVAILABLE, "%s",
		     failure != NULL ? failure->message : "it closed the connection with no reply");
	advance(interception);
}

static void on_deadline(void *context)
{
	struct interception *interception = context;
	struct error err;
	fail(&err, E_UNAVAILABLE, "its TLS handshake timed out");
	if (!tls_is_established(stream_tls(interception->inside)))
		on_inside_ended(interception, ETIMEDOUT);
	else if (!tls_is_established(stream_tls(interception->outside)))
		refuse(interception, &err);
	advance(interception);
}

struct interception *interception_start(const struct gateway *gateway, const struct target *target,
					int inside, int outside)
{
	static const struct stream_events inside_events = {on_readable, advance, on_inside_ended};
	static const struct stream_events outside_events = {on_readable, advance, on_outside_ended};
	struct interception *interception = mem_alloc(sizeof *interception);
	interception->parties = (struct parties){
		.sandbox = gateway->sandbox, .sandbox_uid = gateway->uid, .target = *target};
	prepare_contexts();
	interception->inside = stream_open(inside, &inside_events, interception);
	stream_start_tls(interception->inside,
			 tls_accept_as(server_context, authority_certify(target->host),
				       authority_host_key()));
	interception->outside = stream_open(outside, &outside_events, interception);
	stream_start_tls(interception->outside, tls_connect(client_context, target->host));
	interception->deadline = timer_new(on_deadline, interception);
	timer_start(interception->deadline, HANDSHAKE_MS);
	return interception;
}

bool interception_is_allowed(const struct interception *interception)
{
	return round_trip_is_allowed(&interception->trip, &interception->parties);
}

void interception_free(struct interception *interception)
{
	if (interception == NULL)
		return;
	end(interception, ENDING_DONE);
	stream_close(interception->inside);
	timer_free(interception->deadline);
	free(interception);
}
