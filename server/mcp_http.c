/* MCP's Streamable HTTP transport. A quick reply is plain JSON; a slow one becomes an event stream,
 * so that the client and the proxies on the way see signs of life. */
#include "base/id.h"
#include "base/net/base64.h"
#include "base/net/loop.h"
#include "mcp/mcp.h"
#include "server/exchange.h"
#include "sessions/access/access.h"

#include <string.h>

#define EVENT_STREAM "text/event-stream"
/* `sandbar mcp` takes a few missed ones for a dead connection. */
#define HEARTBEAT_MS 2000
#define WAITED_DIGITS_MAX 15
#define BASE64_START "=?base64?"
#define BASE64_END "?="

struct post {
	struct http_request *request;
	struct mcp_envelope envelope; /* owns its texts */
	struct mcp_exchange *exchange;
	struct timer *keep_alive;
	struct access_watch watch;
	bool streaming;
	bool congested;
};

static void post_free(struct post *post)
{
	const struct mcp_envelope *envelope = &post->envelope;
	const char *texts[] = {envelope->scope.sandbox,
			       envelope->scope.sandbox_uid,
			       envelope->scope.shell_session,
			       envelope->scope.idempotency_key,
			       envelope->version,
			       envelope->method,
			       envelope->name,
			       envelope->session};
	for (size_t i = 0; i < COUNT(texts); i++)
		free((char *)texts[i]);
	access_watch_stop(&post->watch);
	timer_free(post->keep_alive);
	free(post);
}

static void begin_stream(struct post *post)
{
	if (post->streaming)
		return;
	post->streaming = true;
	http_set_header(post->request, "Cache-Control", "no-cache");
	http_set_header(post->request, "X-Accel-Buffering", "no");
	http_begin(post->request, 200, EVENT_STREAM, -1);
}

static void send_text(struct post *post, const char *text)
{
	begin_stream(post);
	post->congested = !http_write(post->request, text, strlen(text));
}

/* Events have no ids, since a stream cannot be resumed. */
static void send_event(struct post *post, const json_t *message)
{
	auto_buf struct buf event = {0};
	buf_append_text(&event, "event: message\ndata: ");
	json_append(&event, message);
	buf_append_text(&event, "\n\n");
	send_text(post, buf_text(&event));
}

static void keep_alive(void *context)
{
	struct post *post = context;
	if (!post->congested)
		send_text(post, ": waiting\n\n");
	timer_start(post->keep_alive, HEARTBEAT_MS);
}

static void send_notification(void *context, const json_t *notification)
{
	struct post *post = context;
	if (!post->congested)
		send_event(post, notification);
}

static void send_plain_reply(struct http_request *request, enum mcp_verdict verdict,
			     const json_t *reply)
{
	static const int statuses[] = {
		[MCP_ANSWERED] = 200,  [MCP_INITIALIZED] = 200, [MCP_ACCEPTED] = 202,
		[MCP_CANCELLED] = 202, [MCP_REFUSED] = 400,     [MCP_NO_SUCH_METHOD] = 404,
	};
	if (verdict == MCP_INITIALIZED) {
		char session[ID_SIZE];
		id_random(session, "", 32);
		http_set_header(request, "Mcp-Session-Id", "%s", session);
	}
	if (reply != NULL)
		http_reply_json(request, statuses[verdict], reply);
	else
		http_reply(request, statuses[verdict], NULL, "", 0);
}

static void send_reply(void *context, enum mcp_verdict verdict, const json_t *reply)
{
	struct post *post = context;
	if (verdict == MCP_CANCELLED && post->envelope.can_notify)
		begin_stream(post);
	if (post->streaming) {
		if (reply != NULL)
			send_event(post, reply);
		http_end(post->request);
	} else {
		send_plain_reply(post->request, verdict, reply);
	}
	post_free(post);
}

static void peer_caught_up(void *context)
{
	struct post *post = context;
	post->congested = false;
}

static void peer_left(void *context)
{
	struct post *post = context;
	mcp_abandon(post->exchange);
	post_free(post);
}

static void token_ended(struct access_watch *watch, const struct error *err)
{
	struct post *post = container_of(watch, struct post, watch);
	http_reply_error(post->request, err);
	peer_left(post);
}

static void refuse_body(struct http_request *request, const struct error *err)
{
	struct error empty;
	fail(&empty, E_INVALID, "the body is empty; send a JSON-RPC message");
	if (err == NULL)
		err = &empty;
	auto_json json_t *reply = mcp_unreadable(err);
	int status = err->code == E_UNAVAILABLE ? 503 : 400;
	http_reply_json(request, err->code == E_TOO_LARGE ? 413 : status, reply);
}

static void body_read(void *context, struct http_request *request, json_t *body,
		      const struct error *err)
{
	static const struct http_request_events http_events = {.writable = peer_caught_up,
							       .aborted = peer_left};
	static const struct mcp_events mcp_events = {.notify = send_notification,
						     .done = send_reply};
	struct post *post = context;
	if (request == NULL || body == NULL) {
		if (request != NULL)
			refuse_body(request, err);
		post_free(post);
		return;
	}
	struct error ended;
	if (access_watch_start(&post->watch, &post->envelope.scope.caller, token_ended, &ended) <
	    0) {
		token_ended(&post->watch, &ended);
		return;
	}
	http_watch(request, &http_events, post);
	post->exchange = mcp_start(body, &post->envelope, &mcp_events, post);
	if (post->envelope.can_notify)
		timer_start(post->keep_alive, HEARTBEAT_MS);
}

/* NULL for a malformed one, which then counts as missing. */
static char *decode_base64(const char *text, size_t length)
{
	auto_buf struct buf decoded = {0};
	bool is_text = base64_decode(&decoded, text, length) &&
		       strlen(buf_text(&decoded)) == decoded.length;
	return is_text ? mem_strdup(buf_text(&decoded)) : NULL;
}

static char *copy_header(const struct http_request *request, const char *name)
{
	const char *value = http_header(request, name);
	if (value == NULL)
		return NULL;
	size_t length = strlen(value);
	size_t wrapping = strlen(BASE64_START BASE64_END);
	if (length >= wrapping && text_starts_with(value, BASE64_START) &&
	    strcmp(value + length - strlen(BASE64_END), BASE64_END) == 0)
		return decode_base64(value + strlen(BASE64_START), length - wrapping);
	return mem_strdup(value);
}

static int read_own_headers(const struct http_request *request, struct mcp_scope *scope,
			    struct error *err)
{
	const char *session = http_header(request, "sandbar-session");
	const char *create = http_header(request, "sandbar-create");
	const char *waited = http_header(request, "sandbar-waited-ms");
	if (session != NULL && !id_is_valid(session))
		return fail(err, E_INVALID, "Sandbar-Session must match " ID_PATTERN);
	if (create != NULL && strcmp(create, "true") != 0)
		return fail(err, E_INVALID, "Sandbar-Create must be true, or left out");
	if (waited != NULL &&
	    (strlen(waited) > WAITED_DIGITS_MAX || waited[strspn(waited, "0123456789")] != '\0'))
		return fail(err, E_INVALID, "Sandbar-Waited-Ms must be a number of milliseconds");
	scope->shell_session = mem_strdup(session);
	scope->creates_sandbox = create != NULL;
	scope->waited_ms = waited == NULL ? 0 : strtoll(waited, NULL, 10);
	return 0;
}

void mcp_http_handle_with(const struct exchange *exchange, const struct toolset *toolset)
{
	struct http_request *request = exchange->request;
	const struct call_request *call = &exchange->call;
	const char *accept = http_header(request, "accept");
	struct post *post = mem_alloc(sizeof *post);
	post->request = request;
	post->keep_alive = timer_new(keep_alive, post);
	post->envelope = (struct mcp_envelope){
		.scope.caller = call->caller,
		.scope.toolset = toolset,
		.scope.sandbox = mem_strdup(json_get_text(call->args, "sandbox", NULL)),
		.scope.sandbox_uid = mem_strdup(call->sandbox_uid),
		.scope.idempotency_key = mem_strdup(call->idempotency_key),
		.version = copy_header(request, "mcp-protocol-version"),
		.method = copy_header(request, "mcp-method"),
		.name = copy_header(request, "mcp-name"),
		.session = copy_header(request, "mcp-session-id"),
		.can_notify = toolset == NULL && accept != NULL &&
			      strcasestr(accept, EVENT_STREAM) != NULL,
	};
	struct error err;
	if (read_own_headers(request, &post->envelope.scope, &err) < 0) {
		http_reply_error(request, &err);
		post_free(post);
		return;
	}
	read_json_body(request, body_read, post);
}

void mcp_http_handle(const struct exchange *exchange)
{
	mcp_http_handle_with(exchange, NULL);
}
