#include "server/router.h"

#include "server/access/access.h"
#include "server/console/console.h"
#include "server/e2b/e2b.h"
#include "server/exchange.h"
#include "server/grpc/grpc.h"
#include "server/rest/arguments.h"
#include "sessions/access/access.h"
#include "sessions/audit/audit.h"

#include <string.h>

/* Every other route is one call, and goes to rest_handle. */
static const struct {
	const char *operation;
	void (*handle)(const struct exchange *exchange);
} handlers[] = {
	{"attach", attach_handle},          {"readOutput", output_handle},
	{"readSetupOutput", output_handle}, {"connectPort", tunnel_handle},
	{"visitPort", port_handle},         {"mcp", mcp_http_handle},
	{"sandboxMcp", mcp_http_handle},    {"envMcp", env_mcp_handle},
};

static bool path_matches(const char *pattern, const char *path)
{
	while (*pattern != '\0') {
		if (strcmp(pattern, API_ANY_PATH) == 0)
			return *path == '/' || *path == '\0';
		if (*pattern == '{') {
			size_t length = strcspn(path, "/");
			if (length == 0)
				return false;
			path += length;
			pattern += strcspn(pattern, "/");
		} else if (*pattern++ != *path++) {
			return false;
		}
	}
	return *path == '\0';
}

static const struct api_route *find_route(struct http_request *request, struct error *err)
{
	const char *method =
		strcmp(http_method(request), "HEAD") == 0 ? "GET" : http_method(request);
	auto_buf struct buf allowed = {0};
	for (const struct api_route *route = api_routes(); route->operation != NULL; route++) {
		if (!path_matches(route->path, http_path(request)))
			continue;
		if (route->passes_through || strcmp(route->method, method) == 0)
			return route;
		buf_printf(&allowed, "%s%s", allowed.length > 0 ? ", " : "", route->method);
	}
	if (allowed.length == 0) {
		fail(err, E_NOT_FOUND, "there is no route %.200s; /v1/openapi.json lists them",
		     http_path(request));
		return NULL;
	}
	http_set_header(request, "allow", "%s", buf_text(&allowed));
	fail(err, E_METHOD_NOT_ALLOWED, "this route takes %s, not %.20s", buf_text(&allowed),
	     method);
	return NULL;
}

static bool is_route(const struct exchange *exchange, const char *operation)
{
	return strcmp(exchange->route->operation, operation) == 0;
}

/* A ticket replaces any other credentials. `uid` is room for its sandbox's. */
static int use_ticket(struct call_request *call, char uid[ID_SIZE], struct error *err)
{
	const char *ticket = json_get_text(call->args, "ticket", NULL);
	if (ticket == NULL)
		return 0;
	if (access_redeem_ticket(ticket, json_get_text(call->args, "sandbox", ""),
				 json_get_text(call->args, "process", ""), &call->caller, uid,
				 err) < 0)
		return -1;
	json_object_del(call->args, "ticket");
	call->sandbox_uid = uid;
	return 0;
}

static int ask_for_token(struct error *err)
{
	return fail(
		err, E_UNAUTHORIZED,
		"send \"Authorization: Bearer TOKEN\"; the token is in the file \"token\" in the "
		"server's state directory");
}

static int admit_rpc(struct exchange *exchange, struct error *err)
{
	struct caller *caller = &exchange->call.caller;
	exchange->method = grpc_find_method(exchange->request, err);
	if (exchange->method == NULL)
		return -1;
	if (caller->role == ROLE_ANONYMOUS && !grpc_is_public(exchange->method))
		return ask_for_token(err);
	return access_count_request(caller, grpc_operation(exchange->method), err);
}

static int admit(struct exchange *exchange, char ticket_uid[ID_SIZE], struct error *err)
{
	struct http_request *request = exchange->request;
	struct call_request *call = &exchange->call;
	bool is_rpc = grpc_claim(request);
	if (origin_check(request, err) < 0 || token_identify(request, &call->caller, err) < 0)
		return -1;
	if (is_rpc)
		return admit_rpc(exchange, err);
	exchange->route = find_route(request, err);
	if (exchange->route == NULL)
		return -1;
	int parsed = arguments_from_request(exchange->route, request, call->args, err);
	if (parsed == 0 && is_route(exchange, "attach") && use_ticket(call, ticket_uid, err) < 0)
		return -1;
	if (call->caller.role == ROLE_ANONYMOUS && !exchange->route->is_public)
		return ask_for_token(err);
	if (parsed < 0)
		return -1;
	if (is_route(exchange, "mcp") && call->caller.sandbox[0] != '\0')
		json_object_set_new(call->args, "sandbox", json_string(call->caller.sandbox));
	return access_count_request(&call->caller, exchange->route->operation, err);
}

void router_handle(struct http_request *request)
{
	if (e2b_claims(request)) {
		e2b_handle(request);
		return;
	}
	if (console_serve(request))
		return;
	auto_json json_t *args = json_object();
	struct exchange exchange = {
		.request = request,
		.call.args = args,
		.call.idempotency_key = http_header(request, "idempotency-key"),
		.call.sandbox_uid = http_header(request, "sandbar-uid"),
	};
	char ticket_uid[ID_SIZE];
	struct error err;
	if (admit(&exchange, ticket_uid, &err) < 0) {
		if (err.code == E_UNAUTHORIZED) {
			auto_free char *address = http_peer_address(request);
			audit_failed_login(address, &err);
			http_set_header(request, "www-authenticate", "Bearer");
		}
		http_reply_error(request, &err);
		return;
	}
	if (exchange.method != NULL) {
		grpc_handle(request, exchange.method, &exchange.call.caller);
		return;
	}
	exchange.call.operation = exchange.route->operation;
	for (size_t i = 0; i < COUNT(handlers); i++) {
		if (strcmp(handlers[i].operation, exchange.route->operation) == 0) {
			handlers[i].handle(&exchange);
			return;
		}
	}
	rest_handle(&exchange);
}
