/* Every route that the server declares and every tool that it lists, tried on one tenant's objects
 * by those who have no right to change them. A new route or tool fails until it has a row here. */
#include "tests/e2e/access/helpers.h"

#include <ctype.h>

/* The name of each object that is tried: the sandbox, its process, session, file and so on. In the
 * tables it is written @. */
#define TARGET "quarry"
#define TARGET_BOX "/v1/sandboxes/" TARGET
#define PING "{'jsonrpc':'2.0','id':1,'method':'ping'}"

enum visitor {
	VIEWER,    /* of the same tenant */
	STRANGER,  /* the admin of another */
	NEIGHBOUR, /* a user of the same, limited to another sandbox */
	VISITORS,
};

static const char *const visitor_names[] = {"a viewer", "a stranger", "a neighbour"};
static struct issued visitors[VISITORS];
static struct issued owner;

/* clang-format off */
static const struct route {
	const char *operation;
	int statuses[VISITORS];
	const char *query;
	const char *body;
} routes[] = {
	{"health",              {200, 200, 200}, NULL, NULL},
	{"openapi",             {200, 200, 200}, NULL, NULL},
	{"listBackends",        {403, 403, 403}, NULL, NULL},
	{"listTools",           {403, 403, 403}, NULL, NULL},
	{"shutdown",            {403, 403, 403}, NULL, NULL},
	{"whoAmI",              {200, 200, 200}, NULL, NULL},
	{"createToken",         {403, 403, 403}, NULL, "{'tenant':'acme','role':'viewer'}"},
	{"listTokens",          {403, 200, 403}, NULL, NULL},
	{"revokeToken",         {403, 404, 403}, NULL, NULL},
	{"rotateServerToken",   {403, 403, 403}, NULL, NULL},
	{"createTicket",        {201, 404, 404}, NULL, NULL},
	{"createLogin",         {201, 201, 201}, NULL, "{'token':'theirs'}"},
	{"redeemLogin",         {401, 401, 401}, "code=guessed", NULL},
	{"listTenants",         {403, 403, 403}, NULL, NULL},
	{"getTenant",           {200, 404, 403}, NULL, NULL},
	{"putTenant",           {403, 403, 403}, NULL, "{}"},
	{"deleteTenant",        {403, 403, 403}, NULL, NULL},
	{"listTemplates",       {200, 200, 403}, NULL, NULL},
	{"getTemplate",         {200, 404, 403}, NULL, NULL},
	{"putTemplate",         {403, 403, 403}, NULL, "{'backend':'bubblewrap'}"},
	{"deleteTemplate",      {403, 403, 403}, NULL, NULL},
	{"readSetupOutput",     {403, 403, 403}, NULL, NULL},
	{"getMetrics",          {403, 403, 403}, NULL, NULL},
	{"listSecrets",         {200, 200, 403}, NULL, NULL},
	{"getSecret",           {200, 404, 403}, NULL, NULL},
	{"putSecret",           {403, 201, 403}, NULL, "{'value':'theirs','hosts':['b.test']}"},
	{"deleteSecret",        {403, 204, 403}, NULL, NULL},
	{"listEvents",          {403, 200, 403}, NULL, NULL},
	{"getEventsHead",       {403, 200, 403}, NULL, NULL},
	{"verifyEvents",        {403, 200, 403}, NULL, NULL},
	{"createSandbox",       {403, 404, 403}, NULL, "{'from_snapshot':'@'}"},
	{"listSandboxes",       {200, 200, 200}, "state=all", NULL},
	{"deleteSandboxes",     {403, 200, 403}, "label=kind", NULL},
	{"getSandbox",          {200, 404, 404}, NULL, NULL},
	{"getUsage",            {200, 404, 404}, NULL, NULL},
	{"updateSandbox",       {403, 404, 404}, NULL, "{'labels':{}}"},
	{"deleteSandbox",       {403, 404, 404}, NULL, NULL},
	{"changeEgress",        {403, 404, 404}, NULL, "{'remove':{'allow':['a.test']}}"},
	{"listRefusals",        {200, 404, 404}, NULL, NULL},
	{"suspendSandbox",      {403, 404, 404}, NULL, "{}"},
	{"resumeSandbox",       {403, 404, 404}, NULL, NULL},
	{"forkSandbox",         {403, 404, 403}, NULL, "{}"},
	{"rollbackSandbox",     {403, 404, 404}, NULL, "{'snapshot':'@'}"},
	{"createSnapshot",      {403, 404, 404}, NULL, "{}"},
	{"listSnapshots",       {200, 200, 200}, NULL, NULL},
	{"getSnapshot",         {200, 404, 404}, NULL, NULL},
	{"deleteSnapshot",      {403, 404, 404}, NULL, NULL},
	{"visitPort",           {403, 404, 404}, NULL, NULL},
	{"connectPort",         {403, 404, 404}, NULL, NULL},
	{"startProcess",        {403, 404, 404}, NULL, "{'command':'rm @'}"},
	{"listProcesses",       {200, 404, 404}, NULL, NULL},
	{"getProcess",          {200, 404, 404}, NULL, NULL},
	{"readOutput",          {200, 404, 404}, NULL, NULL},
	{"searchOutput",        {200, 404, 404}, "text=ready", NULL},
	{"attach",              {101, 404, 404}, NULL, NULL},
	{"writeInput",          {403, 404, 404}, "close=true", NULL},
	{"signalProcess",       {403, 404, 404}, NULL, "{'signal':'KILL'}"},
	{"resizeProcess",       {403, 404, 404}, NULL, "{'rows':5,'cols':5}"},
	{"getScreen",           {200, 404, 404}, NULL, NULL},
	{"listSessions",        {200, 404, 404}, NULL, NULL},
	{"getSession",          {200, 404, 404}, NULL, NULL},
	{"deleteSession",       {403, 404, 404}, NULL, NULL},
	{"readFile",            {200, 404, 404}, "path=@", NULL},
	{"writeFile",           {403, 404, 404}, "path=@", NULL},
	{"deleteFile",          {403, 404, 404}, "path=@", NULL},
	{"statFile",            {200, 404, 404}, "path=@", NULL},
	{"listFiles",           {200, 404, 404}, NULL, NULL},
	{"globFiles",           {200, 404, 404}, "pattern=*", NULL},
	{"grepFiles",           {200, 404, 404}, "pattern=.", NULL},
	{"watchFiles",          {200, 404, 404}, NULL, NULL},
	{"makeDirectory",       {403, 404, 404}, NULL, "{'path':'made'}"},
	{"moveFile",            {403, 404, 404}, NULL, "{'from':'@','to':'moved'}"},
	{"editFile",            {403, 404, 404}, NULL, "{'path':'@','old_string':'kept','new_string':''}"},
	{"readArchive",         {200, 404, 404}, "path=@", NULL},
	{"writeArchive",        {403, 404, 404}, "path=made", NULL},
	{"mcp",                 {200, 200, 200}, NULL, PING},
	{"sandboxMcp",          {200, 200, 200}, NULL, PING},
	{"envMcp",              {200, 200, 200}, NULL, PING},
};

static const struct tool {
	const char *name;
	enum { READS, CHANGES, LISTS_SANDBOXES, MAKES_SANDBOX, ENDS_SANDBOX } kind;
	const char *arguments;
} tools[] = {
	{"shell",           CHANGES, "{'command':'rm @'}"},
	{"read_output",     READS,   "{'process':'@','wait_ms':0}"},
	{"send_input",      CHANGES, "{'process':'@','text':'typed'}"},
	{"screen",          READS,   "{'process':'@','wait_ms':0}"},
	{"kill",            CHANGES, "{'process':'@'}"},
	{"list_processes",  READS,   "{}"},
	{"read_file",       READS,   "{'path':'@'}"},
	{"write_file",      CHANGES, "{'path':'@','content':''}"},
	{"edit_file",       CHANGES, "{'path':'@','old_string':'kept','new_string':''}"},
	{"list_dir",        READS,   "{}"},
	{"glob",            READS,   "{'pattern':'*'}"},
	{"grep",            READS,   "{'pattern':'kept'}"},
	{"checkpoint",      CHANGES, "{'name':'made'}"},
	{"rollback",        CHANGES, "{'name':'@'}"},
	{"list_sandboxes",  LISTS_SANDBOXES, "{}"},
	{"create_sandbox",  MAKES_SANDBOX,   "{'sandbox':'made'}"},
	{"delete_sandbox",  ENDS_SANDBOX,    "{'sandbox':'@'}"},
};
/* clang-format on */

static const char *spelled_out(const char *source)
{
	const char *mark = strchr(source, '@');
	return mark == NULL ? source
			    : text("%.*s" TARGET "%s", (int)(mark - source), source,
				   spelled_out(mark + 1));
}

#define set_up(method, path, source)                                                               \
	assert_status(send_json(method, path, spelled_out(source)), 201)

static void make_objects(void)
{
	server_start();
	set_up("PUT", "/v1/templates/" TARGET,
	       "{'backend':'bubblewrap','egress':{'allow':['a.test']}}");
	set_up("PUT", "/v1/tenants/acme", "{'templates':['default','@']}");
	owner = issued_by(
		set_up("POST", "/v1/tokens", "{'tenant':'acme','role':'admin','name':'@'}"));
	visitors[STRANGER] = issue("rival", "admin", NULL);
	as(owner);
	set_up("PUT", "/v1/secrets/key", "{'value':'ours','hosts':['@.test']}");
	sandbox_create("next-door");
	visitors[VIEWER] = issue("acme", "viewer", NULL);
	visitors[NEIGHBOUR] = issue("acme", "user", "next-door");
	set_up("POST", "/v1/sandboxes", "{'id':'@','template':'@','labels':{'kind':'@'}}");
	set_up("POST", TARGET_BOX "/processes",
	       "{'command':'echo kept >@','session':'@','wait_ms':60000}");
	set_up("POST", TARGET_BOX "/snapshots", "{'id':'@'}");
	set_up("POST", TARGET_BOX "/processes",
	       "{'id':'@','command':'echo ready; exec cat','tty':{'rows':9,'cols':40}}");
	wait_until(strstr(api_get(TARGET_BOX "/processes/" TARGET "/output")->text, "ready\r\n") !=
		   NULL);
}

static const char *describe_objects(void)
{
	static const char *const paths[] = {"/v1/templates",
					    "/v1/tenants/acme",
					    "/v1/tokens",
					    "/v1/sandboxes?state=all",
					    "/v1/snapshots",
					    "/v1/secrets",
					    TARGET_BOX "/processes",
					    TARGET_BOX "/processes/" TARGET "/screen",
					    TARGET_BOX "/sessions",
					    TARGET_BOX "/files/list",
					    TARGET_BOX "/files?path=" TARGET};
	as_operator();
	const char *all = server.token;
	for (size_t i = 0; i < COUNT(paths); i++)
		all = text(
			"%s%s", all,
			assert_status(api("GET", paths[i], .headers = LIST("Sandbar-Tenant: acme")),
				      200)
				->text);
	return all;
}

/* Routes */

static const char *value_for(const char *placeholder, const char *path)
{
	if (strcmp(placeholder, "port") == 0)
		return "8000";
	if (strcmp(placeholder, "token_id") == 0)
		return owner.id;
	if (strstr(path, "/v1/secrets/") == path)
		return "key";
	return strstr(path, "/v1/tenants/") == path ? "acme" : TARGET;
}

static const char *filled(const char *path)
{
	const char *open = strchr(path, '{');
	if (open == NULL)
		return path;
	const char *close = strchr(open, '}');
	const char *value = value_for(text("%.*s", (int)(close - open - 1), open + 1), path);
	return filled(text("%.*s%s%s", (int)(open - path), path, value, close + 1));
}

/* `token` may be NULL. The caller reads the reply. */
static struct raw *send_request(const char *method, const char *path, const struct route *route,
				const char *token)
{
	const char *body =
		route->body == NULL ? "" : text_of_json(json_literal(spelled_out(route->body)));
	const char *headers = strcmp(route->operation, "attach") == 0 ? UPGRADE_HEADERS
			      : strcmp(route->operation, "connectPort") == 0
				      ? "Connection: Upgrade, close\r\nUpgrade: sandbar-tcp\r\n"
				      : "Connection: close\r\n";
	struct raw *raw = raw_connect();
	raw_send_text(
		raw,
		text("%s %s?%s HTTP/1.1\r\nHost: localhost\r\n%s%sContent-Length: %zu\r\n\r\n%s",
		     method, filled(path), spelled_out(route->query != NULL ? route->query : ""),
		     token == NULL ? "" : text("Authorization: Bearer %s\r\n", token), headers,
		     strlen(body), body));
	return raw;
}

static void walk_route(const char *method, const char *path, const char *operation)
{
	const struct route *route = routes;
	while (route < routes + COUNT(routes) && strcmp(route->operation, operation) != 0)
		route++;
	require(route < routes + COUNT(routes), "say in " __FILE__ " who may use %s", operation);

	struct raw *raw = send_request(method, path, route, NULL);
	int status = read_status(raw);
	require(status == (strcmp(operation, "health") == 0 ? 200 : 401),
		"%s gave %d with no token", operation, status);
	raw_close(raw);
	for (enum visitor visitor = 0; visitor < VISITORS; visitor++) {
		raw = send_request(method, path, route, visitors[visitor].text);
		status = read_status(raw);
		require(status == route->statuses[visitor], "%s gave %s %d: %.300s", operation,
			visitor_names[visitor], status, buf_text(&raw->input));
		if (visitor != VIEWER && status == 200)
			require(strstr(raw_read_to_end(raw), TARGET) == NULL, "%s told %s of it",
				operation, visitor_names[visitor]);
		raw_close(raw);
	}
}

E2E(access_walk, no_route_lets_the_wrong_caller_see_or_change_anything)
{
	make_objects();
	const char *before = describe_objects();
	size_t walked = 0;
	const char *path, *method;
	json_t *item, *description;
	json_t *paths = json_of(api_get("/v1/openapi.json"), "paths");
	json_object_foreach (paths, path, item) {
		json_object_foreach (item, method, description) {
			const char *operation = json_get_text(description, "operationId", NULL);
			if (operation == NULL)
				continue;
			char *verb = (char *)text("%s", method);
			for (char *letter = verb; *letter != '\0'; letter++)
				*letter = (char)toupper(*letter);
			walk_route(verb, path, operation);
			walked++;
		}
	}
	assert_number(walked, COUNT(routes));
	assert_text(describe_objects(), before);
}

/* Tools */

static struct reply *call_tool(const char *route, const struct tool *tool, bool names_sandbox)
{
	json_t *arguments = json_literal(spelled_out(tool->arguments));
	if (names_sandbox)
		json_object_set_new(arguments, "sandbox", json_string(TARGET));
	return api("POST", route, .json = tool_request(tool->name, arguments),
		   .no_token = server.token == NULL);
}

static void walk_inner_tool(const struct tool *tool, const char *route, bool names_sandbox)
{
	as(visitors[VIEWER]);
	const char *result =
		tool_text(call_tool(route, tool, names_sandbox), tool->kind == CHANGES);
	if (tool->kind == CHANGES)
		assert_contains(result, "needs the role user");
	as(visitors[STRANGER]);
	assert_contains(tool_text(call_tool(route, tool, names_sandbox), true),
			"there is no sandbox");
	/* Its /mcp is its own sandbox's, where a call cannot name another. */
	as(visitors[NEIGHBOUR]);
	assert_contains(tool_text(call_tool(route, tool, names_sandbox), true),
			names_sandbox ? "unknown field" : "there is no sandbox");
}

static void walk_outer_tool(const struct tool *tool)
{
	as(visitors[VIEWER]);
	bool lists = tool->kind == LISTS_SANDBOXES;
	assert_contains(tool_text(call_tool("/mcp", tool, false), !lists),
			lists ? TARGET : "needs the role user");
	as(visitors[STRANGER]);
	const char *result = tool_text(call_tool("/mcp", tool, false), tool->kind == ENDS_SANDBOX);
	if (tool->kind == ENDS_SANDBOX)
		assert_contains(result, "there is no sandbox");
	else
		require(strstr(result, TARGET) == NULL, "%s", result);
	as(visitors[NEIGHBOUR]);
	assert_contains(text_of(call_tool("/mcp", tool, false), "error.message"), tool->name);
}

E2E(access_walk, no_tool_lets_the_wrong_caller_see_or_change_anything)
{
	make_objects();
	const char *before = describe_objects();
	json_t *listed = json_of(api("POST", "/mcp", .json = rpc_request("tools/list", NULL)),
				 "result.tools");
	size_t index;
	json_t *declaration;
	json_array_foreach (listed, index, declaration) {
		const char *name = json_get_text(declaration, "name", "");
		const struct tool *tool = tools;
		while (tool < tools + COUNT(tools) && strcmp(tool->name, name) != 0)
			tool++;
		require(tool < tools + COUNT(tools), "say in " __FILE__ " who may use %s", name);
		server.token = NULL;
		assert_status(call_tool("/mcp", tool, false), 401);
		if (tool->kind > CHANGES) {
			walk_outer_tool(tool);
		} else {
			walk_inner_tool(tool, "/mcp", true);
			walk_inner_tool(tool, TARGET_BOX "/mcp", false);
		}
	}
	assert_number(json_array_size(listed), COUNT(tools));
	assert_text(describe_objects(), before);
}

E2E(access_walk, a_viewer_s_websocket_takes_no_input)
{
	make_objects();
	const char *before = describe_objects();
	as(visitors[VIEWER]);
	struct ws *ws = ws_open(TARGET_BOX "/processes/" TARGET "/attach");
	ws_send_input(ws, 0, "typed\n", 6);
	assert_text(json_get_text(ws_receive_until(ws, "error", NULL), "code", ""), "forbidden");
	static const char *const controls[] = {"{'type':'signal','signal':'KILL'}",
					       "{'type':'resize','rows':5,'cols':5}",
					       "{'type':'eof'}"};
	for (size_t i = 0; i < COUNT(controls); i++) {
		ws_send_text(ws, text_of_json(json_literal(controls[i])));
		assert_text(json_get_text(ws_receive_until(ws, "error", NULL), "code", ""),
			    "forbidden");
	}
	ws_cut(ws);
	use_port(server.port);
	wait_for_output(program_start(.argv = SANDBAR("logs", "-f", TARGET, TARGET)), "ready");
	assert_text(describe_objects(), before);
}
