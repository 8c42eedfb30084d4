/* A request's head, and the way of its body and events to the handler. */
#include "base/clock.h"
#include "base/log.h"
#include "server/http/request_state.h"

#include <inttypes.h>
#include <netdb.h>
#include <string.h>
#include <sys/param.h>

#define BODY_PIECE_MAX (256 * KIB)

const char *http_method(const struct http_request *request)
{
	return request->method.length > 0 ? (const char *)request->method.data : "";
}

const char *http_path(const struct http_request *request)
{
	return request->path;
}

const char *http_query(const struct http_request *request)
{
	return request->query;
}

const char *http_header(const struct http_request *request, const char *name)
{
	if (request->authority.length > 0 && strcmp(name, "host") == 0)
		return (const char *)request->authority.data;
	return http_headers_get(&request->headers, name);
}

bool http_is_tls(const struct http_request *request)
{
	return request->connection->is_tls;
}

bool http_is_local(const struct http_request *request)
{
	return request->connection->local;
}

char *http_peer_address(const struct http_request *request)
{
	struct sockaddr_storage peer = {0};
	socklen_t size = sizeof peer;
	char host[NI_MAXHOST];
	bool is_ip = getpeername(stream_fd(request->connection->stream), (struct sockaddr *)&peer,
				 &size) == 0 &&
		     peer.ss_family != AF_UNIX &&
		     getnameinfo((struct sockaddr *)&peer, size, host, sizeof host, NULL, 0,
				 NI_NUMERICHOST) == 0;
	return mem_strdup(is_ip ? host : "local");
}

bool http_is_from_owner(const struct http_request *request)
{
	return request->connection->from_owner;
}

void http_watch(struct http_request *request, const struct http_request_events *events,
		void *context)
{
	request->events = events;
	request->context = context;
	connection_wake(request->connection);
}

void http_pause_body(struct http_request *request, bool paused)
{
	if (request->body_paused != paused)
		connection_wake(request->connection);
	request->body_paused = paused;
}

void http_allow_silence(struct http_request *request, bool allowed)
{
	if (request->silence_allowed != allowed)
		connection_wake(request->connection);
	request->silence_allowed = allowed;
}

const struct http_headers *http_all_headers(const struct http_request *request)
{
	return &request->headers;
}

void http_charge(struct http_request *request, size_t *account, size_t bytes)
{
	request->account = account;
	request->charged = bytes;
	*account += bytes;
}

struct http_request *request_new(struct connection *connection, const char *version)
{
	struct http_request *request = mem_alloc(sizeof *request);
	request->connection = connection;
	request->version = version;
	request->started_ms = connection->now_ms;
	return request;
}

static bool is_handled(const struct http_request *request)
{
	return request->events != NULL && request->reply.state == REPLY_OPEN;
}

static void take_from_handler(struct http_request *request)
{
	if (request->reply.state != REPLY_OPEN)
		return;
	request->reply.state = REPLY_BROKEN;
	if (request->events != NULL)
		request->events->aborted(request->context);
}

void request_fail(struct http_request *request, const struct error *err)
{
	bool unanswered = request->reply.state == REPLY_OPEN && request->reply.status == 0;
	take_from_handler(request);
	if (unanswered) {
		reply_free(&request->reply);
		http_reply_error(request, err);
	}
}

void request_free(struct http_request *request)
{
	if (request == NULL)
		return;
	take_from_handler(request);
	log_debug("request", "http", request->version, "method", http_method(request), "path",
		  request->path, "status", LOG_NUMBER(request->reply.status), "bytes",
		  LOG_NUMBER(request->reply.written), "ms",
		  LOG_NUMBER(clock_steady_ms() - request->started_ms), "outcome",
		  request->reply.state == REPLY_COMPLETE ? "complete" : "aborted");
	if (request->upgrade != NULL)
		websocket_abandon(request->upgrade);
	if (request->account != NULL)
		*request->account -= request->charged;
	large_reply_forget(request);
	buf_free(&request->method);
	buf_free(&request->target);
	buf_free(&request->authority);
	http_headers_free(&request->headers);
	free(request->path);
	buf_free(&request->body);
	reply_free(&request->reply);
	free(request);
}

/* Takes "/path?query", or the same after "http://host". */
static int split_target(struct http_request *request, struct error *err)
{
	const char *rest = buf_text(&request->target);
	bool absolute =
		strncasecmp(rest, "http://", 7) == 0 || strncasecmp(rest, "https://", 8) == 0;
	if ((!absolute && *rest != '/') || strpbrk(rest, "#\t\f") != NULL)
		return fail(err, E_INVALID,
			    "the request's target must be a path, such as /healthz");
	if (absolute) {
		const char *host = strchr(rest, '/') + 2;
		rest = host + strcspn(host, "/?");
		request->authority.length = 0;
		buf_append(&request->authority, host, (size_t)(rest - host));
	}
	const char *mark = strchrnul(rest, '?');
	request->path =
		mark == rest ? mem_strdup("/") : mem_printf("%.*s", (int)(mark - rest), rest);
	request->query = *mark == '?' ? mark + 1 : mark;
	return 0;
}

static int check_head(struct http_request *request, struct error *err)
{
	const struct connection *connection = request->connection;
	if (split_target(request, err) < 0)
		return -1;
	buf_text(&request->authority);
	const char *host = http_header(request, "host");
	if (host == NULL ? strcmp(request->version, "1.0") != 0 : strpbrk(host, ", @") != NULL)
		return fail(err, E_INVALID, "send exactly one Host header, with a host and port");
	if (connection->lacks_tls)
		return fail(err, E_INVALID,
			    "this port speaks TLS; use https:// in place of http://. A token that "
			    "was sent with this request travelled in clear text");
	if (connection->over_limit) {
		http_set_header(request, "Retry-After", "1");
		return fail(
			err, E_UNAVAILABLE,
			"the server is at its limit of %zu connections; close some or try again",
			connection->settings->connections_max);
	}
	return 0;
}

void request_dispatch(struct http_request *request)
{
	struct error err;
	buf_text(&request->method);
	if (check_head(request, &err) < 0) {
		http_reply_error(request, &err);
		return;
	}
	const char *expectation = http_header(request, "expect");
	if (expectation != NULL && strcasecmp(expectation, "100-continue") != 0) {
		fail(&err, E_INVALID, "the only supported Expect is \"100-continue\"");
		reply_error_as(request, 417, &err);
		return;
	}
	request->awaits_continue = expectation != NULL && strcmp(request->version, "1.0") != 0;
	request->connection->settings->handler(request);
}

static bool wants_body(const struct http_request *request)
{
	return is_handled(request) && !request->body_paused &&
	       (request->events->body != NULL || request->events->body_end != NULL);
}

static size_t deliver_body(struct http_request *request)
{
	struct buf *body = &request->body;
	size_t before = body->length;
	while (body->length > 0 && (!request->body_paused || !is_handled(request))) {
		size_t length = MIN(body->length, BODY_PIECE_MAX);
		if (is_handled(request) && request->events->body != NULL)
			request->events->body(request->context, body->data, length);
		buf_consume(body, length);
	}
	size_t used = before - body->length;
	if (used > 0)
		request->body_heard_ms = request->connection->now_ms;
	if (body->length == 0 && request->body_complete)
		buf_free(body);
	return used;
}

size_t request_deliver(struct http_request *request)
{
	size_t used = deliver_body(request);
	if (request->body_complete && !request->body_end_told && wants_body(request) &&
	    request->events->body_end != NULL) {
		request->body_end_told = true;
		request->events->body_end(request->context);
	}
	struct reply *reply = &request->reply;
	if (reply->owes_writable && reply->output.length < REPLY_BUFFER_FULL &&
	    is_handled(request)) {
		reply->owes_writable = false;
		if (request->events->writable != NULL)
			request->events->writable(request->context);
	}
	large_reply_track(request);
	return used;
}

bool request_take_continue(struct http_request *request)
{
	if (!request->awaits_continue || request->body_complete || !wants_body(request))
		return false;
	request->awaits_continue = false;
	return true;
}

bool request_check_body_deadline(struct http_request *request)
{
	struct connection *connection = request->connection;
	uint64_t limit_ms = connection->settings->read_timeout_ms;
	if (!request->body_awaited)
		request->body_heard_ms = connection->now_ms;
	bool is_due = wants_body(request) && !request->silence_allowed;
	request->body_awaited = !request->body_complete && !request->is_tunnel &&
				(is_due || request->reply.state != REPLY_OPEN);
	if (!request->body_awaited ||
	    !connection_is_overdue(connection, request->body_heard_ms, limit_ms))
		return false;
	struct error err;
	fail(&err, E_TIMEOUT, "no more of the request's body arrived for %" PRIu64 " ms", limit_ms);
	request_fail(request, &err);
	return true;
}
