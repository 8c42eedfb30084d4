/* Snapshots, forks and rollbacks. */
#include "tests/support/journal.h"
#include "tests/support/lifecycle.h"

E2E(snapshots, forks_diverge_and_a_rollback_restores)
{
	server_start();
	box_create();
	check_fork_and_rollback();
	wait_until(journal_query("SELECT count(*) FROM snapshots") == 1);
}

E2E(snapshots, outlive_their_sandbox_and_carry_its_settings)
{
	server_start();
	api_post("/v1/sandboxes", "{s:s, s:{s:s, s:s}}", "id", "box", "env", "A", "a", "B", "b");
	api("PATCH", BOX, .json = pack("{s:{s:s}}", "labels", "set", "later"));
	session_output("box", "word=kept; echo file >file");
	box_suspend("disk");
	box_snapshot("saved");
	assert_text(state_of("box"), "suspended");
	assert_status(api_delete(BOX), 204);
	server_crash_and_restart();

	assert_text(text_of(api_get("/v1/snapshots?sandbox=box"), "items.0.id"), "saved");
	struct reply *copy = api_post("/v1/sandboxes", "{s:s, s:s, s:{s:s}}", "id", "copy",
				      "from_snapshot", "saved", "env", "B", "new");
	assert_text(text_of(assert_status(copy, 201), "labels.set"), "later");
	assert_status(api_delete("/v1/snapshots/saved"), 204);
	assert_text(session_output("copy", "echo $A $B $word $(<file) $HOSTNAME"),
		    "a new kept file copy\n");
	assert_error(api_get("/v1/snapshots/saved"), 404, "not_found", "saved");
	assert_number(journal_query("SELECT count(*) FROM snapshot_sessions"), 0);
	assert_text(program_run("ls", "-A", state_path("snapshots"))->out, "");
}

/* The writer keeps `a` at most one ahead of `b`, with much to copy in between. */
E2E(snapshots, of_a_busy_sandbox_are_of_one_moment)
{
	server_start();
	box_create();
	box_output("mkdir a m z; touch m/{1..500} a/count z/count");
	box_start("writer", "echo begun; while :; do echo >>a/count; echo >>z/count; done");
	box_wait_output("writer", "begun");
	for (int round = 0; round < 3; round++) {
		const char *fork = text_of(assert_status(api("POST", BOX "/fork"), 201), "id");
		const char *lead =
			session_output(fork, "echo $(($(wc -l <a/count) - $(wc -l <z/count)))");
		require(strcmp(lead, "0\n") == 0 || strcmp(lead, "1\n") == 0, "a leads by %s",
			lead);
	}
	const char *size = box_output("wc -l <z/count");
	wait_until(strcmp(box_output("wc -l <z/count"), size) != 0);
}

E2E(snapshots, repeats_are_harmless_and_clashes_are_refused)
{
	server_start("--max-snapshots", "2");
	box_create();
	sandbox_create("other");
	struct api_call *one =
		api_begin("POST", BOX "/snapshots", .json = pack("{s:s}", "id", "a"));
	struct api_call *two =
		api_begin("POST", BOX "/snapshots", .json = pack("{s:s}", "id", "a"));
	assert_number(api_finish(one)->status + api_finish(two)->status, 200 + 201);
	assert_error(api_post("/v1/sandboxes/other/snapshots", "{s:s}", "id", "a"), 409, "conflict",
		     "another sandbox");
	assert_status(api_post(BOX "/fork", "{s:s}", "id", "fork"), 201);
	assert_status(api_post(BOX "/fork", "{s:s}", "id", "fork"), 200);
	assert_error(api_post(BOX "/fork", "{s:s}", "id", "other"), 409, "conflict", "other");
	assert_error(api_post(BOX "/rollback", "{s:s}", "snapshot", "none"), 404, "not_found",
		     "none");
	assert_error(api_post("/v1/sandboxes", "{s:s}", "from_snapshot", "none"), 404, "not_found",
		     "none");
	assert_error(api_post("/v1/sandboxes", "{s:s, s:s}", "from_snapshot", "a", "template", "x"),
		     400, "invalid_request", "template");
	wait_until(journal_query("SELECT count(*) FROM snapshots") == 1);
	box_snapshot("b");
	assert_error(api("POST", BOX "/snapshots"), 429, "limit_reached", "--max-snapshots");
}

E2E(snapshots, a_rollback_works_in_any_state_and_forgets_later_sessions)
{
	server_start();
	box_create();
	box_output("echo old >file");
	box_snapshot("saved");
	for (const char *const *mode = LIST("freeze", "disk"); *mode != NULL; mode++) {
		session_output("box", "word=new; echo new >file; sleep 999 &>/dev/null &");
		box_suspend(*mode);
		assert_status(api_post(BOX "/rollback", "{s:s}", "snapshot", "saved"), 200);
		assert_status(api_get(BOX "/sessions/s"), 404);
		assert_text(box_output("cat file; pgrep -c sleep; :"), "old\n0\n");
	}
}

E2E(snapshots, a_keyed_delete_whose_caller_left_can_be_repeated)
{
	server_start();
	box_create();
	for (int i = 0; i < 5; i++) {
		const char *key = text("Idempotency-Key: k%d", i);
		box_snapshot("saved");
		struct raw *leaver = raw_connect();
		raw_send_head(leaver, "DELETE", "/v1/snapshots/saved", text("%s\r\n", key));
		raw_close(leaver);
		assert_status(api("DELETE", "/v1/snapshots/saved", .headers = LIST(key)), 204);
	}
}
