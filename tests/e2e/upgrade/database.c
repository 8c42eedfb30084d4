/* Today's server on the state of earlier releases. history.py and conversation.py made it. */
#include "tests/e2e/audit/trail.h"
#include "tests/e2e/secrets/host.h"
#include "tests/e2e/upgrade/release.h"
#include "tests/e2e/upgrade/tape.h"
#include "tests/support/lifecycle.h"

#define WORK "/v1/sandboxes/work"
#define LIVE "/v1/sandboxes/live"

static const char *secret_host;

static void check_trails(void)
{
	assert_intact();
	require(bool_of(api_get("/v1/events/verify?host=true"), "ok"));
	require(bool_of(api("GET", "/v1/events/verify", .headers = LIST("Sandbar-Tenant: acme")),
			"ok"));
}

/* Its guest is gone here, as after a restart of the host. */
static void check_unfinished_work(void)
{
	struct reply *process = api_get(LIVE "/processes/running?wait_ms=%d", PATIENCE_MS);
	assert_text(text_of(process, "reason"), "sandbox_died");
	assert_text(text_of(process, "stdout"), "before\n");
	assert_contains(events_of("writeFile")->text, "\"error\":\"interrupted\"");
}

static void go_on_working(void)
{
	assert_text(session_output("work", "echo $PWD $COLOUR ${list[1]} $PLACE; greet; alias l; "
					   "umask; cat ../{prepared,note,appended}; COLOUR=red"),
		    "/workspace/src blue b c patched\nhello\nalias l='ls'\n0027\n"
		    "prepared\nchanged\nonce\n");
	assert_text(session_output("work", "echo $COLOUR"), "red\n");
	assert_status(api_post(WORK "/rollback", "{s:s}", "snapshot", "saved"), 200);
	assert_text(session_output("work", "echo $COLOUR; cat ../note"), "blue\nsaved\n");

	assert_status(api_post("/v1/sandboxes", "{s:s, s:s, s:{s:[s], s:[s]}}", "id", "new",
			       "template", "prepared", "egress", "allow", secret_host, "secrets",
			       "api"),
		      201);
	struct reply *process =
		sandbox_run("new", text("cat prepared; curl -s https://%s/ >&2", secret_host));
	assert_text(text_of(process, "stdout"), "prepared\n");
	assert_contains(host_log(), "Bearer made-up");
	file_create("seen.log", "", 0);
}

static void delete_everything(void)
{
	assert_status(api_delete(WORK "?purge=true"), 204);
	assert_status(
		api("DELETE", "/v1/sandboxes/theirs", .headers = LIST("Sandbar-Tenant: acme")),
		204);
	struct reply *rest = api_get("/v1/sandboxes?state=all");
	for (size_t i = 0; i < json_array_size(json_of(rest, "items")); i++)
		assert_status(
			api_delete("/v1/sandboxes/%s", text_of(rest, text("items.%zu.id", i))),
			204);
	assert_number(
		journal_query("SELECT log_bytes - (SELECT total(size) FROM chunks) FROM totals"),
		0);
}

static void open_its_state(const char *folder)
{
	release_start("--egress-ca", "cert.pem");
	tape_play(text("%s/answers.jsonl.gz", folder), -1);
	check_unfinished_work();
	check_trails();
	go_on_working();
	server_crash_and_restart();
	check_trails();
	delete_everything();
	check_trails();
	assert_number(journal_query("SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
		      1);
}

E2E(upgrade, opens_the_state_of_each_release)
{
	secret_host = host_start(OUTSIDE);
	each_release(open_its_state);
}
