/* Tokens and tenants: who may make what, and what is kept apart. */
#include "tests/e2e/access/helpers.h"
#include "tests/support/journal.h"

#define KEY LIST("Idempotency-Key: k")

static void assert_nowhere(const char *token)
{
	const char *secret = strrchr(token, '_') + 1;
	static const char *const files[] = {"sandbar.db", "sandbar.db-wal"};
	for (size_t i = 0; i < COUNT(files); i++) {
		const struct buf *content = file_content(state_path(files[i]));
		require(content->length > 0 && memmem(content->data, content->length, secret,
						      strlen(secret)) == NULL,
			"%s", files[i]);
	}
	require(strstr(server_log(), secret) == NULL);
}

E2E(access_tokens, are_shown_once_and_stored_hashed)
{
	server_start("--log-level", "debug");
	json_t *body = json_literal("{'tenant':'acme','role':'user','name':'ci \u2603'}");
	struct issued token = issued_by(api("POST", "/v1/tokens", .json = body, .headers = KEY));
	struct reply *repeat = api("POST", "/v1/tokens", .json = body, .headers = KEY);
	assert_text(text_of(repeat, "id"), token.id);
	require(json_of(repeat, "token") == NULL);
	require(strstr(api_get("/v1/tokens")->text, token.text) == NULL);
	as(token);
	assert_status(api_get("/v1/sandboxes"), 200);
	assert_nowhere(token.text);

	server_crash_and_restart();
	as(token);
	struct reply *me = api_get("/v1/whoami");
	assert_text(
		text("%s %s %s", text_of(me, "tenant"), text_of(me, "role"), text_of(me, "name")),
		"acme user ci \u2603");
	const char *const near[] = {text("%s0", token.text),
				    text("%.*s", (int)strlen(token.text) - 1, token.text),
				    text("sbr_%s_", token.id), token.id};
	for (size_t i = 0; i < COUNT(near); i++) {
		server.token = near[i];
		assert_error(api_get("/v1/whoami"), 401, "unauthorized", "not valid");
	}

	as_operator();
	assert_status(api_delete("/v1/tokens/%s", token.id), 204);
	server_crash_and_restart();
	as(token);
	assert_error(api_get("/v1/whoami"), 401, "unauthorized", "revoked");
}

E2E(access_tokens, an_admin_manages_only_its_tenant_s_and_none_above_itself)
{
	server_start();
	struct issued other_operator = issue("default", "operator", NULL);
	struct issued foreign = issue("rival", "viewer", NULL);
	struct reply *made = send_json("POST", "/v1/tokens", "{'role':'admin','ttl_s':3600}");
	struct issued admin = issued_by(made);
	as(admin);
	assert_forbidden(send_json("POST", "/v1/tokens", "{'role':'operator'}"), "operator");
	assert_forbidden(api_get("/v1/tokens?tenant=rival"), "only an operator");
	assert_forbidden(api("GET", "/v1/sandboxes", .headers = LIST("Sandbar-Tenant: rival")),
			 "only an operator");
	assert_status(api_delete("/v1/tokens/%s", other_operator.id), 404);
	assert_status(api_delete("/v1/tokens/%s", foreign.id), 404);
	assert_status(api_delete("/v1/tokens/server"), 404);
	assert_error(send_json("POST", "/v1/tokens", "{'role':'user','sandbox':'none'}"), 404,
		     "not_found", "none");

	struct reply *heir = send_json("POST", "/v1/tokens", "{'role':'user'}");
	assert_text(text_of(heir, "expires_at"), text_of(made, "expires_at"));
	assert_text(text_of(heir, "created_by"), admin.id);
	struct reply *page = api_get("/v1/tokens?limit=1");
	assert_text(text_of(page, "items.0.id"), admin.id);
	page = api_get("/v1/tokens?limit=1&cursor=%s", text_of(page, "next_cursor"));
	assert_text(text_of(page, "items.0.id"), text_of(heir, "id"));
	require(json_is_null(json_of(page, "next_cursor")));
	assert_status(api_delete("/v1/tokens/%s", admin.id), 204);
	assert_status(api_get("/v1/tokens"), 401);

	as(issued_by(heir));
	assert_forbidden(send_json("POST", "/v1/tokens", "{'role':'viewer'}"),
			 "needs the role admin");
	as(other_operator);
	assert_status(api("GET", "/v1/sandboxes", .headers = LIST("Sandbar-Tenant: _setup")), 400);
	assert_status(send_json("POST", "/v1/tokens", "{'role':'user','tenant':'_setup'}"), 400);
	assert_status(send_json("PUT", "/v1/tenants/_setup", "{}"), 400);
}

E2E(access_tokens, tenants_and_roles_share_no_ids_or_keys)
{
	server_start();
	struct issued users[] = {issue("acme", "user", NULL), issue("rival", "user", NULL)};
	for (size_t i = 0; i < COUNT(users); i++) {
		as(users[i]);
		assert_status(api("POST", "/v1/sandboxes", .json = pack("{s:s}", "id", "box"),
				  .headers = KEY),
			      201);
		/* The key's memo names the sandbox's uid, so a shared one would fail the second. */
		json_t *call =
			tool_request("shell", pack("{s:s}", "command", text("echo %zu >>file", i)));
		tool_text(api("POST", BOX "/mcp", .json = call,
			      .headers = LIST("Idempotency-Key: m")),
			  false);
		assert_text(box_output("cat file"), text("%zu\n", i));
	}
	as_operator();
	assert_status(api_get(BOX), 404);
	assert_text(
		api("GET", BOX "/files?path=file", .headers = LIST("Sandbar-Tenant: rival"))->text,
		"1\n");

	/* What the operator's key recorded is not replayed to a user. */
	json_t *wide = json_literal("{'egress':{'allow':['a.test']}}");
	assert_status(api("PATCH", BOX, .json = wide,
			  .headers = LIST("Idempotency-Key: w", "Sandbar-Tenant: acme")),
		      200);
	as(users[0]);
	assert_status(send_json("PATCH", BOX, "{'egress':{}}"), 200);
	assert_forbidden(api("PATCH", BOX, .json = wide, .headers = LIST("Idempotency-Key: w")),
			 "a.test");
}

E2E(access_tokens, one_that_is_limited_has_its_sandbox_and_no_more)
{
	server_start();
	assert_status(send_json("POST", "/v1/sandboxes",
				"{'id':'box','ttl_s':3600,'egress':{'allow':['*.a.test']}}"),
		      201);
	sandbox_create("other");
	assert_status(send_json("POST", "/v1/sandboxes/other/snapshots", "{'id':'foreign'}"), 201);
	assert_status(send_json("POST", "/v1/tokens", "{'role':'admin','sandbox':'box'}"), 400);
	struct issued limited = issue("default", "user", "box");
	as(limited);
	assert_number(json_array_size(json_of(api_get("/v1/sandboxes"), "items")), 1);
	shell("echo mine >file");
	assert_text(box_output("cat file"), "mine\n");
	assert_forbidden(send_json("POST", BOX "/fork", "{}"), "limited to sandbox");

	assert_status(send_json("POST", BOX "/snapshots", "{'id':'own'}"), 201);
	assert_status(send_json("POST", BOX "/rollback", "{'snapshot':'foreign'}"), 404);
	assert_status(send_json("POST", BOX "/rollback", "{'snapshot':'own'}"), 200);
	assert_status(api_delete("/v1/snapshots/own"), 204);

	assert_forbidden(send_json("PATCH", BOX, "{'ttl_s':7200}"), "shorten");
	assert_forbidden(send_json("PATCH", BOX, "{'ttl_s':0}"), "shorten");
	assert_status(send_json("PATCH", BOX, "{'ttl_s':1800,'egress':{'allow':['x.a.test:443']}}"),
		      200);
	assert_forbidden(send_json("PATCH", BOX, "{'egress':{'allow':['x.a.test']}}"), "take away");
	assert_forbidden(send_json("POST", BOX "/egress", "{'add':{'allow':['y.a.test']}}"),
			 "take away");

	as_operator();
	assert_status(send_json("PUT", "/v1/secrets/key", "{'value':'v','hosts':['x.a.test']}"),
		      201);
	as(limited);
	assert_forbidden(send_json("POST", BOX "/egress", "{'add':{'secrets':['key']}}"),
			 "take away");
	assert_forbidden(api_delete(BOX "?purge=true"), "admin");

	as_operator();
	assert_status(api_delete(BOX), 204);
	box_create();
	as(limited);
	/* It is forgotten a few seconds after its sandbox. */
	int status = api_get(BOX)->status;
	require(status == 404 || status == 401, "%d", status);
	as_operator();
	issued_by(send_json("POST", "/v1/tokens", "{'role':'viewer','ttl_s':3600}"));
	wait_until(journal_query("SELECT count(*) FROM tokens") == 1);
}

static int attach_with(const char *process, const char *ticket)
{
	struct raw *raw = raw_connect();
	raw_send_text(raw, text("GET " BOX "/processes/%s/attach?ticket=%s HTTP/1.1\r\nHost: "
				"localhost\r\n" UPGRADE_HEADERS "\r\n",
				process, ticket));
	int status = read_status(raw);
	raw_close(raw);
	return status;
}

static const char *new_ticket(void)
{
	return text_of(assert_status(api("POST", PROCESS("p") "/tickets"), 201), "ticket");
}

E2E(access_tokens, a_ticket_opens_one_websocket_with_its_maker_s_rights)
{
	server_start();
	box_create();
	box_start("p", GATE("never"));
	box_start("q", "true");
	struct issued viewer = issue("default", "viewer", NULL);
	as(viewer);
	const char *ticket = new_ticket();
	assert_status(api("GET", text(PROCESS("p") "/output?ticket=%s", ticket), .no_token = true),
		      401);
	assert_number(attach_with("p", ticket), 101);
	assert_number(attach_with("p", ticket), 401);
	assert_number(attach_with("q", new_ticket()), 401);
	assert_number(attach_with("p", text("%s&writer=w", new_ticket())), 403);
	ticket = new_ticket();
	as_operator();
	api_delete("/v1/tokens/%s", viewer.id);
	assert_number(attach_with("p", ticket), 401);
}

static const char *printed_line(const struct program *program)
{
	return text("%.*s", (int)strcspn(program->out, "\n"), program->out);
}

E2E(access_tokens, the_command_manages_tenants_and_tokens)
{
	server_start();
	sandbar_ok("tenant", "set", "acme", "--quota", "sandboxes=1", "--quota", "snapshots=2");
	sandbar_ok("tenant", "set", "acme", "--quota", "snapshots=none", "--rate",
		   "requests_per_s=1000");
	assert_text(text_of_json(json_object_get(printed_json(sandbar_ok("tenant", "show", "acme")),
						 "quotas")),
		    "{\"sandboxes\":1}");
	const char *token = printed_line(
		sandbar_ok("token", "create", "ci", "--tenant", "acme", "--ttl", "1h"));
	setenv("SANDBAR_TENANT", "acme", 1);
	sandbar_ok("create", "box");
	unsetenv("SANDBAR_TENANT");
	require(strstr(sandbar_ok("ls")->out, "box") == NULL);
	assert_contains(sandbar_ok("tenant")->out, "acme");
	assert_contains(assert_exit(sandbar("tenant", "rm", "acme"), 1)->err,
			"1 tokens, 1 sandboxes");

	/* A token counts on the Unix socket too. */
	setenv("SANDBAR_TOKEN", token, 1);
	const char *id = json_get_text(printed_json(sandbar_ok("token", "whoami")), "id", "");
	assert_text(sandbar_ok("exec", "box", "--", "echo", "in")->out, "in\n");
	assert_contains(assert_exit(sandbar("create"), 1)->err, "quota of 1 sandboxes");
	sandbar_ok("rm", "box");
	unsetenv("SANDBAR_TOKEN");
	assert_contains(sandbar_ok("token")->out, id);
	sandbar_ok("token", "rm", id);
	sandbar_ok("tenant", "rm", "acme");
	setenv("SANDBAR_TOKEN", token, 1);
	assert_contains(assert_exit(sandbar("ls"), 1)->err, "revoked");
	unsetenv("SANDBAR_TOKEN");

	const char *rotated = printed_line(sandbar_ok("token", "rotate"));
	assert_status(api_get("/v1/whoami"), 401);
	as_operator();
	assert_text(server.token, rotated);
	assert_text(text_of(api_get("/v1/whoami"), "role"), "operator");
	assert_nowhere(rotated);
}
