/* Templates: which a tenant has, what they let users ask for, and what users see of them. */
#include "tests/e2e/access/helpers.h"

#include <sys/stat.h>

#define create(source) send_json("POST", "/v1/sandboxes", source)
#define allow(rule) send_json("POST", BOX "/egress", text("{'add':{'allow':['%s']}}", rule))

static void put_template(const char *name, const char *members)
{
	struct reply *reply = send_json("PUT", text("/v1/templates/%s", name),
					text("{'backend':'bubblewrap',%s}", members));
	require(reply->status / 100 == 2, "%s", reply->text);
}

static const char *host_directory(void)
{
	const char *path = text("%s/host-side", fixture.home);
	mkdir(path, 0755);
	return path;
}

E2E(access_bounds, a_tenant_has_its_own_templates_and_default)
{
	server_start();
	put_template("strong", "'env':{'KIND':'strong'}");
	assert_error(send_json("PUT", "/v1/tenants/acme", "{'templates':['stronk']}"), 404,
		     "not_found", "stronk");
	assert_status(send_json("PUT", "/v1/tenants/acme",
				"{'templates':['strong'],'default_template':'default'}"),
		      400);
	struct issued user = issue("acme", "user", NULL);
	as(user);
	assert_forbidden(create("{'template':'strong'}"), "no template");
	sandbox_create("weak");
	assert_status(send_json("POST", "/v1/sandboxes/weak/snapshots", "{'id':'weak'}"), 201);

	as_operator();
	assert_status(send_json("PUT", "/v1/tenants/acme", "{'templates':['strong']}"), 201);
	server_crash_and_restart();
	as(user);
	assert_text(text_of(box_create(), "template"), "strong");
	assert_contains(shell("echo $KIND"), "strong");
	assert_number(json_array_size(json_of(api_get("/v1/templates"), "items")), 1);
	assert_status(api_get("/v1/templates/default"), 404);
	use_port(server.port);
	assert_contains(sandbar_ok("doctor")->out, "only an operator");
	assert_forbidden(create("{'template':'default'}"), "no template");
	assert_forbidden(create("{'from_snapshot':'weak'}"), "may not use");
	assert_forbidden(send_json("POST", "/v1/sandboxes/weak/fork", "{}"), "may not use");
	assert_status(create("{'from_snapshot':'weak','template':'strong'}"), 400);
	assert_text(text_of(send_json("POST", BOX "/fork", "{}"), "template"), "strong");
}

/* No connection is made to any of these. */
E2E(access_bounds, egress_stays_within_the_template)
{
	server_start();
	struct issued user = issue("default", "admin", NULL);
	as(user);
	assert_forbidden(create("{'egress':{'allow':['a.test']}}"), "max_egress");
	box_create();
	assert_forbidden(allow("a.test"), "max_egress");

	as_operator();
	put_template("default",
		     "'egress':{'allow':['a.test:443']},'max_egress':{'allow':['*.b.test','127.0.0."
		     "2:81'],'forward':[{'port':5000,'to':'127.0.0.2:82'}]}");
	as(user);
	static const char *const within[] = {"A.test.:443", "x.b.test", "*.y.b.test:8", "*.b.test",
					     "127.0.0.2:81"};
	static const char *const beyond[] = {"a.test", "a.test:80", "*.a.test:443",
					     "b.test", "xb.test",   "*.test",
					     "*",      "127.0.0.2", "127.0.0.1:81"};
	for (size_t i = 0; i < COUNT(within); i++)
		assert_status(allow(within[i]), 200);
	for (size_t i = 0; i < COUNT(beyond); i++)
		assert_forbidden(allow(beyond[i]), beyond[i]);
	assert_status(send_json("PATCH", BOX,
				"{'egress':{'forward':[{'port':5000,'to':'127.0.0.2:82'}]}}"),
		      200);
	assert_forbidden(send_json("PATCH", BOX,
				   "{'egress':{'forward':[{'port':5000,'to':'127.0.0.2:83'}]}}"),
			 "forward");

	/* An operator's grant can be kept, and does not pass to a copy. */
	as_operator();
	put_template("default", "'max_egress':{'allow':['*']}");
	assert_status(send_json("PATCH", BOX, "{'egress':{'allow':['127.0.0.3:80']}}"), 200);
	as(user);
	assert_status(allow("any.test"), 200);
	assert_forbidden(allow("127.0.0.2"), "127.0.0.2");
	assert_forbidden(allow("[::1]:80"), "::1");
	assert_forbidden(send_json("POST", BOX "/fork", "{}"), "127.0.0.3");
	assert_status(send_json("POST", BOX "/snapshots", "{'id':'s'}"), 201);
	assert_forbidden(create("{'from_snapshot':'s'}"), "127.0.0.3");
	assert_status(create("{'from_snapshot':'s','egress':{}}"), 201);
}

E2E(access_bounds, limits_stay_within_the_template)
{
	server_start();
	struct issued user = issue("default", "user", NULL);
	assert_error(send_json("PUT", "/v1/templates/t",
			       "{'backend':'bubblewrap','max_limits':{'pids':99}}"),
		     400, "invalid_request", "needs limits.pids");
	as(user);
	assert_forbidden(create("{'limits':{'pids':4097}}"), "up to 4096");
	box_create();
	assert_status(send_json("POST", BOX "/snapshots", "{'id':'unbounded'}"), 201);

	as_operator();
	put_template("default", "'limits':{'pids':100},'max_ttl_s':3600");
	as(user);
	assert_forbidden(create("{'limits':{'pids':101}}"), "up to 100");
	assert_forbidden(create("{'from_snapshot':'unbounded'}"), "up to 100");
	require(json_is_string(json_of(create("{'from_snapshot':'unbounded','limits':{'pids':99}}"),
				       "expires_at")));

	as_operator();
	put_template("default", "'limits':{'pids':100},'max_limits':{'pids':200}");
	as(user);
	assert_forbidden(create("{'limits':{'pids':201}}"), "up to 200");
	assert_number(int_of(create("{'limits':{'pids':200}}"), "limits.pids"), 200);
}

E2E(access_bounds, a_new_max_ttl_s_holds_for_changes_and_copies)
{
	server_start();
	struct issued user = issue("default", "user", NULL);
	assert_status(create("{'id':'box','ttl_s':7200}"), 201);
	put_template("default", "'max_ttl_s':3600");
	as(user);
	assert_forbidden(send_json("PATCH", BOX, "{'ttl_s':0}"), "max_ttl_s of 3600");
	assert_forbidden(send_json("PATCH", BOX, "{'ttl_s':7300}"), "max_ttl_s of 3600");
	assert_status(send_json("PATCH", BOX, "{'ttl_s':7000}"), 200);

	const char *expiry = text_of(send_json("POST", BOX "/fork", "{'id':'copy'}"), "expires_at");
	require(strcmp(expiry, text_of(api_get(BOX), "expires_at")) < 0, "%s", expiry);
	assert_status(send_json("PATCH", "/v1/sandboxes/copy", "{'egress':{}}"), 200);
	assert_text(
		text_of(send_json("PATCH", "/v1/sandboxes/copy", "{'ttl_s':3600}"), "expires_at"),
		expiry);
}

E2E(access_bounds, only_an_operator_reaches_or_sees_the_host)
{
	server_start();
	const char *mounts = text("'mounts':[{'source':'%s','target':'/data'}]", host_directory());
	struct issued admin = issue("default", "admin", NULL);
	assert_status(create(text("{'id':'box',%s}", mounts)), 201);
	put_template("shared", mounts);
	put_template("unready", "'setup':['echo host-side; false']");
	put_template("broken", text("'image':'dir:%s/missing'", host_directory()));
	assert_status(send_json("PUT", "/v1/tenants/default",
				"{'templates':['default','shared','broken','unready']}"),
		      201);
	assert_contains(create("{'template':'broken'}")->text, "host-side");

	as(admin);
	assert_forbidden(create(text("{%s}", mounts)), "only an operator");
	assert_forbidden(create("{'tools':'auto'}"), "only an operator");
	assert_forbidden(send_json("POST", BOX "/fork", "{}"), "mounts");
	struct reply *replies[] = {assert_status(create("{'template':'shared'}"), 201),
				   create("{'template':'broken'}"),
				   assert_status(create("{'template':'unready'}"), 409),
				   api_get("/v1/templates"),
				   api_get("/v1/templates/broken"),
				   api_get("/v1/sandboxes"),
				   api_get(BOX)};
	for (size_t i = 0; i < COUNT(replies); i++)
		require(strstr(replies[i]->text, "host-side") == NULL, "%s", replies[i]->text);
	assert_text(text_of(replies[0], "mounts.0.target"), "/data");
	assert_contains(text_of(replies[1], "error.message"), "server's log");
}
