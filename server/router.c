#include "server/router.h"

#include "server/access/access.h"
#include "server/exchange.h"
#include "server/rest/arguments.h"

#include <string.h>

/* Every other route is one call, and goes to rest_handle. */
static const struct {
	const char *operation;
	void (*handle)(const struct exchange *exchange);
} handlers[] = {
	{"attach", attach_handle},          {"readOutput", output_handle},
	{"readSetupOutput", output_handle}, {"connectPort", tunnel_handle},
	{"visitPort", port_handle},         {"mcp", mcp_http_handle},
	{"sandboxMcp", mcp_http_handle},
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

static int admit(struct exchange *exchange, struct error *err)
{
	struct http_request *request = exchange->request;
	if (origin_check(request, err) < 0 ||
	    token_identify(request, &exchange->call.caller, err) < 0)
		return -1;
	exchange->route = find_route(request, err);
	if (exchange->route == NULL)
		return -1;
	if (exchange->call.caller.role == ROLE_ANONYMOUS && !exchange->route->is_public)
		return fail(err, E_UNAUTHORIZED,
			    "send \"Authorization: Bearer TOKEN\"; the token is in the file "
			    "\"token\" in the server's state directory");
	return arguments_from_request(exchange->route, request, exchange->call.args, err);
}

void router_handle(struct http_request *request)
{
	auto_json json_t *args = json_object();
	struct exchange exchange = {
		.request = request,
		.call.args = args,
		.call.idempotency_key = http_header(request, "idempotency-key"),
		.call.sandbox_uid = http_header(request, "sandbar-uid"),
	};
	struct error err;
	if (admit(&exchange, &err) < 0) {
		if (err.code == E_UNAUTHORIZED)
			http_set_header(request, "www-authenticate", "Bearer");
		http_reply_error(request, &err);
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
