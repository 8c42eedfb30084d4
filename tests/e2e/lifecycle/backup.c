/* The runbook's backup, of a server that is at work. */
#include "tests/support/cli.h"
#include "tests/support/lifecycle.h"

E2E(backup, of_a_live_server_restores)
{
	server_start();
	box_create();
	session_output("box", "word=kept; echo old >file; echo mine >pid");
	box_snapshot("saved");
	box_output("echo new >file");
	const char *token = text_of(api_post("/v1/tokens", "{s:s}", "role", "user"), "token");
	assert_exit(program_run("sh", "-c", "mkdir project; echo mine >project/a"), 0);
	sandbar_ok("create", "copy", "--copy", "project");
	sandbar_ok("exec", "copy", "-c", "echo agent >a");
	box_start("busy", "for ((n = 1; ; n++)); do echo $n | tee changing; done");
	box_wait_output("busy", "\n3\n");
	assert_exit(program_run(source_path("deploy/backup.sh"), fixture.state, "backup.tar"), 0);
	box_output("echo too late >file");
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();

	assert_exit(
		program_run(
			"sh", "-ec",
			"mv \"$SANDBAR_STATE\" lost; mkdir -m 700 \"$SANDBAR_STATE\"; "
			"tar -xpf backup.tar --xattrs --xattrs-include='*' --acls --numeric-owner "
			"-C \"$SANDBAR_STATE\""),
		0);
	server_start_again();
	struct reply *busy = box_wait("busy");
	assert_text(text_of(busy, "state"), "lost");
	assert_contains(text_of(busy, "stdout"), "1\n2\n3\n");
	require(bool_of(busy, "output_cut_short"));
	assert_text(session_output("box", "echo $word $(cat file pid)"), "kept new mine\n");
	assert_status(api_post(BOX "/rollback", "{s:s}", "snapshot", "saved"), 200);
	assert_text(box_output("cat file"), "old\n");
	assert_status(api("GET", BOX, .no_token = true,
			  .headers = LIST(text("Authorization: Bearer %s", token))),
		      200);
	sandbar_ok("apply", "copy");
	assert_text(file_text("project/a"), "agent\n");
	sandbar_ok("audit", "verify");
	assert_text(program_run("sqlite3", state_path("sandbar.db"),
				"PRAGMA journal_mode; PRAGMA auto_vacuum")
			    ->out,
		    "wal\n2\n");
}
