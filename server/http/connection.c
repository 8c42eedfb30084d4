#include "server/http/connection.h"

#include "base/clock.h"
#include "base/log.h"
#include "server/http/certificate.h"
#include "server/http/tls_bridge.h"

#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

/* Connections over the limit get a 503, so a few of them are let in for a short while. */
#define OVER_LIMIT_MAX 128
#define OVER_LIMIT_LIFE_MS 2000
#define STOPPING_LINGER_MS 1000

static struct {
	LIST_HEAD(, connection) all;
	size_t over_limit;
	struct timer *grace;
	loop_fn *stopped;
	void *stopped_context;
} connections;

struct http_statistics http_statistics;

static void finish_stop_if_empty(void)
{
	if (connections.grace == NULL || !LIST_EMPTY(&connections.all))
		return;
	timer_free(connections.grace);
	connections.grace = NULL;
	loop_defer(connections.stopped, connections.stopped_context);
}

static void release_protocol(struct connection *connection)
{
	if (connection->protocol != NULL)
		connection->protocol->release(connection->state);
	connection->protocol = NULL;
}

static void destroy(struct connection *connection)
{
	release_protocol(connection);
	stream_close(connection->stream);
	tls_bridge_close(connection->bridge);
	timer_free(connection->timer);
	LIST_REMOVE(connection, entry);
	if (connection->over_limit)
		connections.over_limit--;
	else
		http_statistics.connections--;
	loop_defer(free, connection); /* after any wake that is still queued */
	finish_stop_if_empty();
}

static void wind_down(struct connection *connection)
{
	struct stream *stream = connection->stream;
	release_protocol(connection);
	buf_free(stream_input(stream));
	stream_set_reading(stream, true);
	if (stream_backlog(stream) > 0)
		return;
	if (connection->phase == CONNECTION_FLUSHING) {
		stream_end_output(stream);
		connection->phase = CONNECTION_LINGERING;
		connection->linger_started_ms = connection->now_ms;
		if (stream_backlog(stream) > 0)
			return;
	}
	if (connection->stopping)
		connection->linger_ms = MIN(connection->linger_ms, STOPPING_LINGER_MS);
	if (connection->input_ended ||
	    connection_is_overdue(connection, connection->linger_started_ms, connection->linger_ms))
		connection_drop(connection);
}

static bool has_backlog(const struct connection *connection)
{
	return connection->stream != NULL && stream_backlog(connection->stream) > 0;
}

static bool has_overstayed(struct connection *connection)
{
	if (connection->over_limit &&
	    connection_is_overdue(connection, connection->opened_ms, OVER_LIMIT_LIFE_MS))
		return true;
	return has_backlog(connection) &&
	       connection_is_overdue(connection, connection->output_moved_ms,
				     connection->settings->idle_timeout_ms);
}

static void serve(void *context)
{
	struct connection *connection = context;
	connection->now_ms = clock_steady_ms();
	connection->next_deadline_ms = INT64_MAX;
	if (!has_backlog(connection))
		connection->output_moved_ms = connection->now_ms;

	if (connection->phase == CONNECTION_SERVING)
		connection->protocol->serve(connection);
	if (connection->phase == CONNECTION_FLUSHING || connection->phase == CONNECTION_LINGERING)
		wind_down(connection);
	if (has_overstayed(connection))
		connection_drop(connection);

	if (connection->phase == CONNECTION_CLOSED)
		destroy(connection);
	else if (connection->next_deadline_ms == INT64_MAX)
		timer_stop(connection->timer);
	else
		timer_start(connection->timer,
			    (uint64_t)(connection->next_deadline_ms - connection->now_ms));
}

static void serve_deferred(void *context)
{
	struct connection *connection = context;
	connection->wake_deferred = false;
	if (connection->phase != CONNECTION_CLOSED)
		serve(connection);
}

void connection_wake(struct connection *connection)
{
	if (connection->wake_deferred)
		return;
	connection->wake_deferred = true;
	loop_defer(serve_deferred, connection);
}

static void close_now(struct connection *connection)
{
	connection_drop(connection);
	destroy(connection);
}

static void on_readable(void *context, struct buf *input)
{
	serve(context);
}

static void on_sent(void *context)
{
	struct connection *connection = context;
	connection->output_moved_ms = clock_steady_ms();
	/* Going on in the loop's next turn keeps a fast reader from starving everyone else. */
	timer_start(connection->timer, 0);
}

static void on_ended(void *context, int error)
{
	struct connection *connection = context;
	const struct error *failure = stream_tls_failure(connection->stream);
	http_statistics.tls_failures += failure != NULL;
	if (failure != NULL)
		log_debug("tls_failed", "error", failure->message);
	connection->input_ended = true;
	if (error != 0)
		close_now(connection);
	else
		serve(connection);
}

void connection_attach(struct connection *connection, int fd)
{
	static const struct stream_events events = {on_readable, on_sent, on_ended};
	connection->stream = stream_open(fd, &events, connection);
}

static bool peer_is_owner(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof peer;
	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
	       (peer.uid == 0 || peer.uid == geteuid());
}

void connection_open(const struct http_settings *settings, int fd, bool local)
{
	struct connection *connection = mem_alloc(sizeof *connection);
	connection->settings = settings;
	connection->local = local;
	connection->from_owner = local && peer_is_owner(fd);
	connection->opened_ms = connection->now_ms = clock_steady_ms();
	connection->timer = timer_new(serve, connection);
	connection->over_limit = http_statistics.connections >= settings->connections_max;
	if (connection->over_limit)
		connections.over_limit++;
	else
		http_statistics.connections++;
	LIST_INSERT_HEAD(&connections.all, connection, entry);
	connection_attach(connection, fd);
	if (!local && certificate_is_loaded())
		tls_handshake_start(connection);
	else
		http1_start(connection);
}

bool connections_have_room(void)
{
	return connections.over_limit < OVER_LIMIT_MAX;
}

static void on_grace_over(void *context)
{
	while (!LIST_EMPTY(&connections.all))
		close_now(LIST_FIRST(&connections.all));
}

void connections_stop(uint64_t grace_ms, loop_fn *done, void *context)
{
	connections.stopped = done;
	connections.stopped_context = context;
	connections.grace = timer_new(on_grace_over, NULL);
	timer_start(connections.grace, grace_ms);
	struct connection *connection;
	LIST_FOREACH(connection, &connections.all, entry)
	{
		connection->stopping = true;
		connection_wake(connection);
	}
	finish_stop_if_empty();
}

bool connection_is_overdue(struct connection *connection, int64_t since_ms, uint64_t limit_ms)
{
	int64_t deadline_ms = since_ms + (int64_t)limit_ms;
	if (deadline_ms <= connection->now_ms)
		return true;
	connection->next_deadline_ms = MIN(connection->next_deadline_ms, deadline_ms);
	return false;
}

void connection_switch(struct connection *connection, const struct protocol *protocol, void *state)
{
	release_protocol(connection);
	connection->protocol = protocol;
	connection->state = state;
	connection_wake(connection);
}

void connection_finish(struct connection *connection, uint64_t linger_ms)
{
	if (connection->phase != CONNECTION_SERVING)
		return;
	connection->phase = CONNECTION_FLUSHING;
	connection->linger_ms = linger_ms;
}

void connection_drop(struct connection *connection)
{
	connection->phase = CONNECTION_CLOSED;
}
