/* From a request to its first step: the route, the caller, the sandbox and the message. */
#include "server/access/access.h"
#include "server/e2b/access_token.h"
#include "server/e2b/e2b.h"
#include "server/e2b/frames.h"
#include "server/e2b/handlers.h"
#include "server/e2b/query.h"
#include "sessions/access/access.h"
#include "sessions/audit/audit.h"

#include <fnmatch.h>
#include <string.h>

#define SANDBOX_HEADER "e2b-sandbox-id"
#define ENVD_PORT "49983"
#define PROCESS "/process.Process/"
#define FILESYSTEM "/filesystem.Filesystem/"

struct route {
	const char *method;
	const char *path; /* a * is the sandbox's id */
	enum dialect dialect;
	const char *operation; /* what it counts as against the tenant's rate */
	errand_step *run;
};

/* clang-format off */
static const struct route routes[] = {
	{"POST",   "/sandboxes",           DIALECT_CONTROL, "createSandbox",  e2b_create},
	{"GET",    "/sandboxes",           DIALECT_CONTROL, "listSandboxes",  e2b_list},
	{"GET",    "/sandboxes/*",         DIALECT_CONTROL, "getSandbox",     e2b_get_info},
	{"DELETE", "/sandboxes/*",         DIALECT_CONTROL, "deleteSandbox",  e2b_kill},
	{"POST",   "/sandboxes/*/connect", DIALECT_CONTROL, "resumeSandbox",  e2b_connect},
	{"POST",   "/sandboxes/*/resume",  DIALECT_CONTROL, "resumeSandbox",  e2b_connect},
	{"POST",   "/sandboxes/*/pause",   DIALECT_CONTROL, "suspendSandbox", e2b_pause},
	{"POST",   "/sandboxes/*/timeout", DIALECT_CONTROL, "updateSandbox",  e2b_set_timeout},
	{"GET",    "/health",              DIALECT_PLAIN,   "getSandbox",     e2b_health},
	{"GET",    "/files",               DIALECT_PLAIN,   "readFile",       e2b_download},
	{"POST",   "/files",               DIALECT_PLAIN,   "writeFile",      e2b_upload},
	{"POST", PROCESS "Start",          DIALECT_STREAM,  "startProcess",   e2b_start},
	{"POST", PROCESS "Connect",        DIALECT_STREAM,  "readOutput",     e2b_follow},
	{"POST", PROCESS "List",           DIALECT_UNARY,   "listProcesses",  e2b_list_processes},
	{"POST", PROCESS "SendInput",      DIALECT_UNARY,   "writeInput",     e2b_send_input},
	{"POST", PROCESS "StreamInput",    DIALECT_STREAM,  "writeInput",     e2b_stream_input},
	{"POST", PROCESS "CloseStdin",     DIALECT_UNARY,   "writeInput",     e2b_close_stdin},
	{"POST", PROCESS "SendSignal",     DIALECT_UNARY,   "signalProcess",  e2b_send_signal},
	{"POST", PROCESS "Update",         DIALECT_UNARY,   "resizeProcess",  e2b_resize},
	{"POST", FILESYSTEM "Stat",        DIALECT_UNARY,   "statFile",       e2b_stat},
	{"POST", FILESYSTEM "ListDir",     DIALECT_UNARY,   "listFiles",      e2b_list_directory},
	{"POST", FILESYSTEM "MakeDir",     DIALECT_UNARY,   "makeDirectory",  e2b_make_directory},
	{"POST", FILESYSTEM "Move",        DIALECT_UNARY,   "moveFile",       e2b_move},
	{"POST", FILESYSTEM "Remove",      DIALECT_UNARY,   "deleteFile",     e2b_remove},
	{"POST", FILESYSTEM "WatchDir",    DIALECT_STREAM,  "watchFiles",     e2b_watch},
	{"POST", FILESYSTEM "CreateWatcher",    DIALECT_UNARY, "watchFiles",  e2b_create_watcher},
	{"POST", FILESYSTEM "GetWatcherEvents", DIALECT_UNARY, "watchFiles",  e2b_get_watcher_events},
	{"POST", FILESYSTEM "RemoveWatcher",    DIALECT_UNARY, "watchFiles",  e2b_remove_watcher},
};

/* The first that matches counts. */
static const struct {
	const char *path;
	const char *what;
} not_offered[] = {
	{"/templates",             "template builds; an operator defines templates with `sandbar template`"},
	{"/volumes",               "volumes; a template can have mounts"},
	{"/volumecontent",         "volumes; a template can have mounts"},
	{"/secrets",               "secrets; Sandbar's own are at /v1/secrets"},
	{"/snapshots",             "snapshots; Sandbar's own are at /v1/snapshots"},
	{"/sandboxes/*/snapshots", "snapshots; Sandbar's own are at /v1/snapshots"},
	{"/sandboxes/*/fork",      "forks; use `sandbar fork`"},
	{"/sandboxes/*/network",   "network updates; use `sandbar egress`"},
	{"/sandboxes/*/metrics",   "metrics"},
	{"/sandboxes/metrics",     "metrics"},
};
/* clang-format on */

/* The versions of a route differ in nothing that matters here. */
static const char *unversioned_path(const struct http_request *request)
{
	const char *path = http_path(request);
	return strncmp(path, "/v2/", 4) == 0 || strncmp(path, "/v3/", 4) == 0 ? path + 3 : path;
}

static bool is_below(const char *pattern, const char *path)
{
	return fnmatch(pattern, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
}

static const char *what_is_not_offered(const char *path)
{
	for (size_t i = 0; i < COUNT(not_offered); i++)
		if (is_below(not_offered[i].path, path))
			return not_offered[i].what;
	return NULL;
}

static bool is_rpc(const char *path)
{
	return is_below(PROCESS "*", path) || is_below(FILESYSTEM "*", path);
}

static bool goes_into_sandbox(const struct http_request *request)
{
	const char *path = unversioned_path(request);
	return http_header(request, SANDBOX_HEADER) != NULL || is_rpc(path) ||
	       strcmp(path, "/files") == 0 || strcmp(path, "/health") == 0;
}

bool e2b_claims(const struct http_request *request)
{
	const char *path = unversioned_path(request);
	return strncmp(path, "/v1/", 4) != 0 &&
	       (goes_into_sandbox(request) || is_below("/sandboxes", path) ||
		what_is_not_offered(path) != NULL);
}

static const struct route *find_route(const struct http_request *request)
{
	for (size_t i = 0; i < COUNT(routes); i++)
		if (strcmp(routes[i].method, http_method(request)) == 0 &&
		    (routes[i].dialect != DIALECT_CONTROL) == goes_into_sandbox(request) &&
		    fnmatch(routes[i].path, unversioned_path(request), FNM_PATHNAME) == 0)
			return &routes[i];
	return NULL;
}

static bool has_type(const struct http_request *request, const char *type)
{
	const char *given = http_header(request, "content-type");
	return given != NULL && strncasecmp(given, type, strlen(type)) == 0;
}

static enum dialect dialect_of(const struct http_request *request)
{
	const struct route *route = find_route(request);
	if (route != NULL)
		return route->dialect;
	if (is_rpc(http_path(request)))
		return has_type(request, "application/connect+") ? DIALECT_STREAM : DIALECT_UNARY;
	return goes_into_sandbox(request) ? DIALECT_PLAIN : DIALECT_CONTROL;
}

/* Checks */

static int identify(struct errand *errand, struct error *err)
{
	const struct http_request *request = errand->request;
	const char *sandbox = http_header(request, SANDBOX_HEADER);
	bool is_control = errand->dialect == DIALECT_CONTROL;
	if (!is_control && json_object_get(errand->query, "signature") != NULL)
		return fail(
			err, E_UNSUPPORTED,
			"Sandbar does not offer E2B's signed URLs; use files.read and files.write");
	if (!is_control && sandbox == NULL)
		return fail(err, E_INVALID, "name the sandbox in the header E2b-Sandbox-Id");
	if (is_control ? token_identify_text(request, access_token_api_key(request),
					     &errand->caller, err) < 0
		       : access_token_identify(request, sandbox, &errand->caller, err) < 0)
		return -1;
	if (errand->caller.role != ROLE_ANONYMOUS)
		return 0;
	return fail(err, E_UNAUTHORIZED,
		    is_control
			    ? "send a Sandbar token as X-API-Key; an SDK takes it from E2B_API_KEY"
			    : "send the sandbox's envdAccessToken as X-Access-Token");
}

/* A sandbox has one account, which answers to both names. */
static int check_user(const struct errand *errand, struct error *err)
{
	static const char *const known[] = {"Basic dXNlcjo=" /* user: */,
					    "Basic cm9vdDo=" /* root: */};
	const char *basic = http_header(errand->request, "authorization");
	const char *name = json_get_text(errand->query, "username", "user");
	if ((strcmp(name, "user") == 0 || strcmp(name, "root") == 0) &&
	    (basic == NULL || !text_starts_with(basic, "Basic ") || strcmp(basic, known[0]) == 0 ||
	     strcmp(basic, known[1]) == 0))
		return 0;
	return fail(err, E_INVALID,
		    "a Sandbar sandbox has one account; leave the user out, or give user or root");
}

static int check_offered(const struct errand *errand, const struct route *route, struct error *err)
{
	const struct http_request *request = errand->request;
	const char *port = http_header(request, "e2b-sandbox-port");
	const char *what = what_is_not_offered(unversioned_path(request));
	if (port != NULL && strcmp(port, ENVD_PORT) != 0)
		what = "code interpreter, or its way to other ports; use commands.run, or `sandbar "
		       "forward`";
	if (what != NULL)
		return fail(err, E_UNSUPPORTED, "Sandbar does not offer E2B's %s", what);
	if (route == NULL)
		return fail(err, E_UNSUPPORTED, "Sandbar does not offer E2B's %.20s %.200s",
			    http_method(request), http_path(request));
	const char *type =
		route->dialect == DIALECT_STREAM ? "application/connect+json" : "application/json";
	if (route->dialect >= DIALECT_UNARY && !has_type(request, type))
		return fail(err, E_UNSUPPORTED, "this method takes only %s", type);
	return route->dialect == DIALECT_CONTROL ? 0 : check_user(errand, err);
}

static int admit(struct errand *errand, const struct route *route, struct error *err)
{
	if (origin_check(errand->request, err) < 0)
		return -1;
	errand->query = e2b_parse_query(http_query(errand->request), err);
	if (errand->query == NULL || identify(errand, err) < 0 ||
	    check_offered(errand, route, err) < 0)
		return -1;
	return access_count_request(&errand->caller, route->operation, err);
}

/* Steps */

static void run_on_first_frame(struct errand *errand, json_t *message)
{
	if (message == NULL)
		errand_refuse(errand, E_INVALID, "the request has no message");
	else
		find_route(errand->request)->run(errand, message);
}

static void read_message(struct errand *errand)
{
	errand_step *run = find_route(errand->request)->run;
	if (errand->dialect == DIALECT_PLAIN)
		run(errand, errand->query);
	else if (errand->dialect == DIALECT_STREAM)
		frames_read(errand, run_on_first_frame);
	else
		errand_read_json(errand, run);
}

static void on_sandbox(struct errand *errand, json_t *sandbox)
{
	errand->sandbox = json_incref(sandbox);
	if (sandbox == NULL || e2b_has_ended(sandbox))
		errand_lack_sandbox(errand);
	else
		read_message(errand);
}

/* NULL for a route that is about none. */
static json_t *sandbox_named(const struct errand *errand, const struct route *route)
{
	const char *star = strchr(route->path, '*');
	if (route->dialect == DIALECT_CONTROL && star == NULL)
		return NULL;
	const char *id = star != NULL ? unversioned_path(errand->request) + (star - route->path)
				      : http_header(errand->request, SANDBOX_HEADER);
	return json_from_bytes(id, star != NULL ? strcspn(id, "/") : strlen(id));
}

static void reply_error(struct http_request *request, const struct error *err)
{
	errand_fail(errand_new(request, dialect_of(request)), err);
}

void e2b_handle(struct http_request *request)
{
	const struct route *route = find_route(request);
	struct errand *errand = errand_new(request, dialect_of(request));
	struct error err;
	http_translate_errors(request, reply_error);
	if (admit(errand, route, &err) < 0) {
		auto_free char *address = http_peer_address(request);
		if (err.code == E_UNAUTHORIZED)
			audit_failed_login(address, &err);
		errand_free(errand);
		http_reply_error(request, &err);
		return;
	}
	errand_watch(errand);
	json_t *id = sandbox_named(errand, route);
	if (id == NULL)
		read_message(errand);
	else
		errand_try(errand, "getSandbox", json_pack("{s:o}", "sandbox", id),
			   TOLERATE(E_NOT_FOUND) | TOLERATE(E_INVALID), on_sandbox);
}
