/* How much a tenant may have, and how fast it may ask. */
#include "tests/e2e/access/helpers.h"

static struct issued start_with_tenant(const char *settings)
{
	server_start();
	assert_status(send_json("PUT", "/v1/tenants/acme", settings), 201);
	struct issued user = issue("acme", "user", NULL);
	as(user);
	return user;
}

static void assert_limited(struct reply *reply, const char *mention)
{
	assert_error(reply, 429, "limit_reached", mention);
	assert_text(reply_header(reply, "Retry-After"),
		    text("%d", (int)int_of(reply, "error.retry_after_s")));
}

E2E(access_quotas, count_sandboxes_and_snapshots)
{
	start_with_tenant("{'quotas':{'sandboxes':1,'snapshots':1}}");
	box_create();
	assert_limited(send_json("POST", "/v1/sandboxes", "{}"), "1 sandboxes");
	assert_limited(send_json("POST", BOX "/fork", "{}"), "1 sandboxes");
	assert_status(send_json("POST", "/v1/sandboxes", "{'id':'box'}"), 200);
	assert_status(send_json("POST", BOX "/snapshots", "{'id':'s'}"), 201);
	assert_limited(send_json("POST", BOX "/snapshots", "{}"), "1 snapshots");
	assert_status(api_delete("/v1/snapshots/s"), 204);
	assert_status(send_json("POST", BOX "/snapshots", "{}"), 201);

	assert_status(send_json("PATCH", BOX, "{'ttl_s':1}"), 200);
	wait_until(strcmp(text_of(api_get(BOX), "state"), "expired") == 0);
	sandbox_create("next");
	as_operator();
	sandbox_create("elsewhere");
}

E2E(access_quotas, full_logs_stop_new_processes_and_nothing_else)
{
	start_with_tenant("{'quotas':{'log_bytes':1000}}");
	box_create();
	box_start("idle", GATE("never"));
	box_start("loud", "head -c 1000 /dev/zero");
	box_wait("loud");
	assert_number(int_of(api_get("/v1/tenants/acme"), "usage.log_bytes"), 1000);
	struct reply *refused;
	wait_until((refused = send_json("POST", BOX "/processes", "{'command':'true'}"))->status !=
		   201);
	assert_limited(refused, "log_bytes");
	assert_status(send_json("POST", BOX "/processes",
				"{'id':'loud','command':'head -c 1000 /dev/zero'}"),
		      200);
	assert_number(api_get(PROCESS("loud") "/output")->body.length, 1000);
	assert_status(send_json("POST", PROCESS("idle") "/signal", "{'signal':'KILL'}"), 200);
	assert_status(api_delete(BOX), 204);
	box_create();
	wait_until(send_json("POST", BOX "/processes", "{'command':'true'}")->status == 201);
}

E2E(access_quotas, a_flood_loses_its_middle_and_not_a_neighbour_s_log)
{
	struct issued user = start_with_tenant("{'quotas':{'log_bytes':1000000}}");
	as_operator();
	box_create();
	box_start("p", "head -c 3000000 /dev/zero; " GATE("never"));
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 3000000);
	as(user);
	box_create();
	box_start("p", "head -c 8000000 /dev/zero; " GATE("never"));
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 8000000);
	wait_until(int_of(api_get("/v1/tenants/acme"), "usage.log_bytes") <= 1000000);
	wait_until(json_array_size(json_of(api_get(PROCESS("p")), "gaps")) == 1);
	as_operator();
	assert_number(json_array_size(json_of(api_get(PROCESS("p")), "gaps")), 0);
	struct reply *verdict =
		api("GET", "/v1/events/verify", .headers = LIST("Sandbar-Tenant: acme"));
	assert_contains(verdict->text, "\"ok\":true");
}

E2E(access_quotas, the_rate_holds_back_one_tenant_but_not_its_stopping)
{
	struct issued user = start_with_tenant("{'rate':{'requests_per_s':0.001,'burst':3}}");
	box_create();
	box_start("p", GATE("never"));
	/* A tool makes several calls, which count as the one request. */
	tool("shell", "{s:s, s:s}", "sandbox", "box", "command", "true");
	assert_limited(api_get(BOX), "rate");
	assert_limited(api("POST", "/mcp", .json = rpc_request("ping", NULL)), "rate");
	assert_status(send_json("POST", PROCESS("p") "/signal", "{'signal':'KILL'}"), 200);
	use_port(server.port);
	sandbar_ok("suspend", "box");
	as_operator();
	as(issue("acme", "admin", NULL));
	assert_contains(api_get("/v1/tokens")->text, user.id);
	as_operator();
	assert_status(api("GET", BOX, .headers = LIST("Sandbar-Tenant: acme")), 200);
	as(issue("rival", "user", NULL));
	assert_status(api_get("/v1/sandboxes"), 200);

	/* Two requests in a row, so the command has to wait for the second. */
	as_operator();
	assert_status(send_json("PUT", "/v1/tenants/acme", "{'rate':{'requests_per_s':1}}"), 200);
	as(user);
	use_port(server.port);
	assert_status(api_get(BOX), 200);
	assert_contains(sandbar_ok("ls")->out, "box");
	assert_status(api_delete(BOX), 204);
}

static struct reply *ask_for_ticket(void)
{
	return api("POST", PROCESS("p") "/tickets");
}

E2E(access_quotas, one_tenant_cannot_use_up_the_tickets)
{
	start_with_tenant("{}");
	box_create();
	box_start("p", "true");
	for (int token = 0; token < 5; token++) {
		as_operator();
		as(issue("acme", "viewer", NULL));
		for (int i = 0; token < 4 && i < 64; i++)
			assert_status(ask_for_ticket(), 201);
		assert_limited(ask_for_ticket(), "tickets");
	}
	as_operator();
	box_create();
	box_start("p", "true");
	assert_status(ask_for_ticket(), 201);
}

E2E(access_quotas, a_tenant_s_name_is_not_freed_while_it_has_secrets)
{
	server_start();
	assert_status(send_json("PUT", "/v1/tenants/acme", "{}"), 201);
	struct issued admin = issue("acme", "admin", NULL);
	as(admin);
	assert_status(send_json("PUT", "/v1/secrets/key", "{'value':'ours','hosts':['a.test']}"),
		      201);
	as_operator();
	assert_status(api_delete("/v1/tokens/%s", admin.id), 204);
	assert_error(api_delete("/v1/tenants/acme"), 409, "conflict", "1 secrets");
	assert_status(api("DELETE", "/v1/secrets/key", .headers = LIST("Sandbar-Tenant: acme")),
		      204);
	assert_status(api_delete("/v1/tenants/acme"), 204);
}
