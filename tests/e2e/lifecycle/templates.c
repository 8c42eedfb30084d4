/* A template's setup and its warm pool. */
#include "tests/e2e/network/origin.h"
#include "tests/support/janitor.h"
#include "tests/support/journal.h"
#include "tests/support/lifecycle.h"

#define TEMPLATE "/v1/templates/default"
#define OWN "SELECT count(*) FROM sandboxes WHERE tenant = '_templates'"

static void put_template(json_t *members)
{
	json_object_set_new(members, "backend", json_string("bubblewrap"));
	assert_status(api("PUT", TEMPLATE, .json = members), 200);
}

static void await_warm(int64_t count)
{
	wait_until(int_of(api_get(TEMPLATE), "status.warm_ready") == count);
}

E2E(template_setup, runs_once_and_every_sandbox_starts_from_it)
{
	server_start();
	json_t *template = pack("{s:[s, s], s:{s:s}}", "setup", "echo $GIVEN $SRANDOM >stamp",
				"cat stamp | tee ~/copy", "env", "GIVEN", "given");
	put_template(template);
	box_create();
	const char *stamp = box_output("cat ~/copy; echo used >stamp");
	assert_contains(stamp, "given ");
	assert_text(api_get(TEMPLATE "/setup/output")->text,
		    text("$ echo $GIVEN $SRANDOM >stamp\n$ cat stamp | tee ~/copy\n%s", stamp));
	server_crash_and_restart();
	put_template(template);
	sandbox_create("second");
	assert_text(session_output("second", "cat stamp"), stamp);
	assert_number(json_array_size(json_of(api_get("/v1/sandboxes?state=all"), "items")), 2);
	assert_number(json_array_size(json_of(api_get("/v1/snapshots"), "items")), 0);

	put_template(pack("{s:[s]}", "setup", "echo other >stamp"));
	sandbox_create("third");
	assert_text(session_output("third", "cat stamp"), "other\n");
	assert_status(api_delete(TEMPLATE), 204);
	wait_until(journal_query(OWN) == 0 && journal_query("SELECT count(*) FROM snapshots") == 0);
}

E2E(template_setup, goes_on_while_the_server_is_down)
{
	server_start();
	put_template(pack("{s:[s]}", "setup", "echo ran | tee -a runs; " GATE("go")));
	wait_until(strstr(api_get(TEMPLATE "/setup/output")->text, "\nran") != NULL);
	assert_text(text_of(api_get(TEMPLATE), "status.setup"), "running");
	server_crash_and_restart();
	struct api_call *create =
		api_begin("POST", "/v1/sandboxes", .json = pack("{s:s}", "id", "box"));
	assert_exit(program_run("sh", "-c", "cd \"$SANDBAR_STATE\"/boxes/*/workspace && touch go"),
		    0);
	assert_status(api_finish(create), 201);
	assert_text(box_output("cat runs"), "ran\n");
}

E2E(template_setup, that_a_shutdown_cut_off_runs_again)
{
	server_start();
	put_template(pack("{s:[s]}", "setup", "echo ran; " GATE("go")));
	wait_until(strstr(api_get(TEMPLATE "/setup/output")->text, "\nran") != NULL);
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	server_start_again();
	wait_until(journal_query("SELECT count(*) FROM processes WHERE state = 'running'") == 1);
	assert_text(text_of(api_get(TEMPLATE), "status.setup"), "running");
}

E2E(template_setup, that_fails_says_why_until_it_is_set_again)
{
	server_start();
	json_t *template =
		pack("{s:[s, s]}", "setup", "echo no luck $SRANDOM >&2; exit 3", "echo never");
	put_template(template);
	assert_error(api("POST", "/v1/sandboxes"), 409, "conflict", "status 3");
	const char *log = api_get(TEMPLATE "/setup/output")->text;
	assert_contains(log, "\nno luck");
	require(strstr(log, "never") == NULL);
	wait_until(journal_query(OWN " AND state = 'expired'") == 1);
	server_crash_and_restart();
	assert_error(api("POST", "/v1/sandboxes"), 409, "conflict", "no luck");
	assert_text(text_of(api_get(TEMPLATE), "status.setup"), "failed");
	assert_text(api_get(TEMPLATE "/setup/output")->text, log);
	put_template(template);
	assert_error(api("POST", "/v1/sandboxes"), 409, "conflict", "no luck");
	require(strcmp(api_get(TEMPLATE "/setup/output")->text, log) != 0);
}

E2E(template_setup, has_its_own_egress)
{
	server_start();
	file_create("page", "ok", 2);
	const char *target = text(OUTSIDE ":%d", origin_outside(OUTSIDE).http);
	const char *fetch = text(
		"curl -s --noproxy '' -o /dev/null -w '%%{http_code}\\n' http://%s/page", target);
	put_template(pack("{s:[s], s:{s:[s]}}", "setup", text("%s >status", fetch), "setup_egress",
			  "allow", target));
	box_create();
	assert_text(box_output(text("cat status; %s", fetch)), "200\n403\n");
}

static bool is_from_pool(const char *id)
{
	return strcmp(session_output(id, "echo $HOSTNAME"), "default\n") == 0;
}

E2E(warm, a_claim_gets_the_requests_settings_and_is_never_used_again)
{
	server_start();
	put_template(pack("{s:i, s:[s], s:{s:s}}", "warm", 2, "setup", "echo ready >file", "env",
			  "A", "a"));
	file_create("page", "ok", 2);
	await_warm(2);
	assert_number(json_array_size(json_of(api_get("/v1/sandboxes"), "items")), 0);
	const char *target = text(OUTSIDE ":%d", origin_outside(OUTSIDE).http);
	json_t *request = pack("{s:s, s:{s:s}, s:{s:s}, s:i, s:{s:[s]}}", "id", "box", "env", "B",
			       "b", "labels", "job", "1", "ttl_s", 1000, "egress", "allow", target);
	struct reply *box = assert_status(api("POST", "/v1/sandboxes", .json = request), 201);
	require(is_from_pool("box") && json_is_string(json_of(box, "expires_at")));
	assert_number(int_of(box, "idle_suspend_s"), 300);
	assert_contains(box_output(text("curl -s --noproxy '' http://%s/page", target)), "ok");

	server_crash_and_restart();
	assert_text(text_of(assert_status(api("POST", "/v1/sandboxes", .json = request), 200),
			    "labels.job"),
		    "1");
	assert_text(box_output("echo $A $B $(<file); echo used >file"), "a b ready\n");
	assert_status(api_delete(BOX), 204);
	await_warm(2);
	for (int i = 0; i < 4; i++)
		assert_text(session_output(text_of(api("POST", "/v1/sandboxes"), "id"),
					   "echo $B $(<file)"),
			    "ready\n");
	await_warm(2);
	wait_until(journal_query(OWN " AND state != 'expired'") == 2);
}

E2E(warm, a_request_that_no_member_fits_gets_a_new_sandbox)
{
	server_start("--max-sandboxes", "2");
	put_template(pack("{s:i}", "warm", 1));
	await_warm(1);
	assert_status(
		api_post("/v1/sandboxes", "{s:s, s:{s:i}}", "id", "box", "limits", "pids", 50),
		201);
	assert_text(box_output("ulimit -u"), "50\n");
	box_snapshot("saved");
	api_post("/v1/sandboxes", "{s:s, s:s}", "id", "copy", "from_snapshot", "saved");
	require(!is_from_pool("box") && !is_from_pool("copy"));
	assert_error(api("POST", "/v1/sandboxes"), 429, "limit_reached", "there are 2 sandboxes");
}

E2E(warm, the_pool_follows_its_template_and_ends_with_a_shutdown)
{
	server_start();
	put_template(pack("{s:i}", "warm", 3));
	await_warm(3);
	put_template(pack("{s:i, s:[s]}", "warm", 1, "setup", "touch new"));
	await_warm(1);
	box_create();
	assert_text(box_output("ls"), "new\n");
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	assert_number(signal_processes_of(fixture.root, 0), 0);
}
