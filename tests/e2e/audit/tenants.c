/* Who did it, and who may know. */
#include "tests/e2e/audit/trail.h"

#include <sys/stat.h>

static struct reply *issue(const char *tenant, const char *role)
{
	return assert_status(api_post("/v1/tokens", "{s:s, s:s}", "tenant", tenant, "role", role),
			     201);
}

static void become(const struct reply *token)
{
	server.token = text_of(token, "token");
}

E2E(audit_tenants, each_has_a_trail_that_only_its_admins_read)
{
	server_start();
	const char *operator= server.token;
	struct reply *red = issue("red", "admin");
	struct reply *red_user = issue("red", "user");
	struct reply *blue = issue("blue", "admin");
	assert_status(api("PUT", "/v1/templates/hosts-own", .headers = LIST("Sandbar-Tenant: blue"),
			  .json = pack("{s:s}", "backend", "bubblewrap")),
		      201);
	become(red_user);
	box_create();
	box_run("echo crimson");
	assert_status(api_get("/v1/events"), 403);
	assert_status(api_get("/v1/events/verify"), 403);
	assert_error(api_delete(BOX "?purge=true"), 403, "forbidden", "admin");
	server.token = operator;
	assert_status(api_delete("/v1/tokens/%s", text_of(red_user, "id")), 204);
	assert_number(event_count("putTemplate" OF_HOST), 1);
	require(strstr(trail_text(), text_of(red_user, "id")) == NULL);

	become(blue);
	assert_status(api_delete(BOX "?purge=true"), 404);
	assert_number(json_array_size(json_of(api_get("/v1/events"), "items")), 1);
	assert_contains(payload_of("createToken"), text_of(blue, "id"));
	assert_number(int_of(api_get("/v1/events/verify"), "logs"), 0);

	become(red);
	struct reply *started = events_of("process.started");
	assert_text(text_of(started, "items.0.tenant"), "red");
	assert_text(text_of(started, "items.0.role"), "user");
	assert_text(text_of(started, "items.0.token"), text_of(red_user, "id"));
	assert_contains(payload_of("revokeToken"), text_of(red_user, "id"));
	assert_contains(events_of("access.denied")->text, "listEvents");
	require(strstr(trail_text(), text_of(red_user, "token")) == NULL);
	assert_intact();

	journal_query("DELETE FROM chunks");
	assert_fault("lacks the bytes");
	become(blue);
	assert_intact();
	become(red);
	assert_status(api_delete(BOX "?purge=true"), 204);
}

E2E(audit_tenants, failed_logins_are_counted)
{
	server_start();
	const char *operator= server.token;
	for (int i = 0; i < 100; i++) {
		server.token = text("hush-%d", i);
		assert_status(api_get("/v1/sandboxes"), 401);
	}
	server.token = operator;
	assert_text(
		payload_of("login.failed" OF_HOST),
		"{\"address\":\"127.0.0.1\",\"reason\":\"this token is not valid\",\"count\":1}");
	server_stop();
	server_start();
	assert_number(event_count("login.failed" OF_HOST), 2);
	assert_number(int_of(events_of("login.failed" OF_HOST), "items.1.payload.count"), 99);
	require(strstr(events_of("login" OF_HOST)->text, "hush") == NULL);
}

E2E(audit_tenants, only_an_operator_learns_of_the_host)
{
	server_start();
	require(mkdir("hush", 0755) == 0);
	auto_free char *source = realpath("hush", NULL);
	json_t *mounts = pack("[{s:s, s:s}]", "source", source, "target", "/mnt/inside");
	assert_status(api("PUT", "/v1/templates/t",
			  .json = pack("{s:s, s:O}", "backend", "bubblewrap", "mounts", mounts)),
		      201);
	assert_status(api_post("/v1/sandboxes", "{s:s, s:O}", "id", "box", "mounts", mounts), 201);
	assert_contains(payload_of("putTemplate" OF_HOST), source);
	assert_contains(sandbar_ok("audit", "--host", "--type", "host.mounted")->out, source);
	const char *head = text("%.64s", sandbar_ok("audit", "head", "--host")->out);
	sandbar_ok("audit", "verify", "--host", "--head", head);
	assert_exit(sandbar("audit", "verify", "--head", head), 1);

	become(issue("default", "admin"));
	assert_contains(payload_of("createSandbox"), "/mnt/inside");
	require(strstr(trail_text(), "hush") == NULL);
	assert_status(api_get("/v1/events?host=true"), 403);
	assert_status(api_get("/v1/events/head?host=true"), 403);
	assert_status(api_get("/v1/events/verify?host=true"), 403);
	assert_intact();
}
