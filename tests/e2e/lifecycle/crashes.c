/* The server is killed before each step of a change in turn, until the change has no more. */
#include "tests/support/janitor.h"
#include "tests/support/journal.h"
#include "tests/support/lifecycle.h"

#include <signal.h>
#include <unistd.h>

#define STEPS_MAX 300
#define LOOK "echo $word $(cat file ~/file /tmp/file)"
#define OLD "old old old old\n"
#define NEW "new new new new\n"

static void write_everywhere(const char *word)
{
	session_output("box", text("word=%s; echo $word | tee file ~/file >/tmp/file", word));
}

static void begin(void)
{
	setenv("CRASH_POINT", text("%s/crash-point", fixture.root), 1);
	const char *options = getenv("ASAN_OPTIONS");
	setenv("ASAN_OPTIONS", text("verify_asan_link_order=0:%s", options ? options : ""), 1);
	setenv("LD_PRELOAD", binary_path("tests/crash-point.so"), 1);
	server_start();
	box_create();
	write_everywhere("old");
}

static struct reply *post(const char *path, const json_t *body, int step)
{
	return api("POST", path, .json = body, .may_break = true,
		   .headers = LIST(text("Idempotency-Key: %s-%d", path, step)));
}

/* Returns whether the server died before it answered. A new one runs afterwards. */
static bool crash_in(const char *path, const json_t *body, int step)
{
	require(step < STEPS_MAX && symlink(text("%d", step), "crash-point") == 0);
	struct reply *reply = post(path, body, step);
	require(unlink("crash-point") == 0);
	server_crash_and_restart();
	require(reply->broken || (reply->status / 100 == 2 && step > 3), "%s", reply->text);
	return reply->broken;
}

static void assert_snapshots(int64_t count)
{
	wait_until(journal_query("SELECT count(*) FROM snapshots") == count);
	const char *listing =
		program_run("sh", "-c", "ls \"$SANDBAR_STATE/snapshots\" | wc -l")->out;
	assert_number(strtol(listing, NULL, 10), count);
}

E2E(crash, in_a_freeze_or_a_wake_loses_no_process)
{
	begin();
	box_start_with("{s:s, s:s, s:b}", "id", "counter", "command", COUNTER, "stdin", true);
	int count = 0;
	for (const char *const *path = LIST(BOX "/suspend", BOX "/resume"); *path != NULL; path++)
		for (int step = 1, crashed = true; crashed; step++) {
			if (strstr(*path, "resume") != NULL)
				box_suspend(NULL);
			crashed = crash_in(*path, NULL, step);
			assert_status(api("POST", PROCESS("counter") "/input", .body = "\n"), 200);
			box_wait_output("counter", text("%d\n", ++count));
		}
}

E2E(crash, in_a_suspend_to_disk_ends_a_process_or_leaves_it_running)
{
	begin();
	for (int step = 1, crashed = true; crashed; step++) {
		const char *id = text("p%d", step);
		box_start_with("{s:s, s:s, s:b}", "id", id, "command", "echo begun; cat", "stdin",
			       true);
		box_wait_output(id, "begun");
		crashed = crash_in(BOX "/suspend", pack("{s:s}", "mode", "disk"), step);
		assert_text(session_output("box", LOOK), OLD);
		api("POST", text(BOX "/processes/%s/input?close=true", id));
		struct reply *process = box_wait(id);
		assert_contains("exit sandbox_stopped", text_of(process, "reason"));
		assert_text(text_of(process, "stdout"), "begun\n");
	}
}

E2E(crash, in_a_boot_leaves_no_keyed_change_in_doubt)
{
	begin();
	const char *directory = state_path(text("boxes/%s", text_of(api_get(BOX), "uid")));
	const json_t *edit =
		pack("{s:s, s:s, s:s}", "path", "marks", "old_string", "|", "new_string", "+|");
	int interrupted = 0;
	for (int step = 1, crashed = true; crashed; step++) {
		session_output("box", "echo '|' >marks");
		box_suspend("disk");
		require(step < STEPS_MAX && symlink(text("%d", step), "crash-point") == 0);
		crashed = post(BOX "/files/edit", edit, step)->broken;
		require(unlink("crash-point") == 0);
		server_kill();
		/* A sandbox that is still being put together dies with its server. */
		if (journal_query("SELECT state = 'starting' FROM sandboxes")) {
			wait_until(signal_processes_of(directory, SIGKILL) == 0);
			interrupted++;
		}
		server_start_again();
		assert_status(post(BOX "/files/edit", edit, step), 200);
		assert_text(box_output("cat marks"), "+|\n");
	}
	require(interrupted > 0);
}

E2E(crash, in_a_snapshot_leaves_a_whole_one_or_none)
{
	begin();
	for (int step = 1, crashed = true; crashed; step++) {
		crashed = crash_in(BOX "/snapshots", pack("{s:s}", "id", "saved"), step);
		assert_text(session_output("box", LOOK), OLD);
		if (api_get("/v1/snapshots/saved")->status == 200) {
			api_post("/v1/sandboxes", "{s:s, s:s}", "id", "copy", "from_snapshot",
				 "saved");
			assert_text(session_output("copy", LOOK), OLD);
			assert_status(api_delete("/v1/sandboxes/copy"), 204);
			assert_status(api_delete("/v1/snapshots/saved"), 204);
		}
		assert_snapshots(0);
	}
}

E2E(crash, in_a_fork_leaves_a_whole_one_or_none)
{
	begin();
	for (int step = 1, crashed = true; crashed; step++) {
		crashed = crash_in(BOX "/fork", pack("{s:s}", "id", "fork"), step);
		assert_text(session_output("box", LOOK), OLD);
		if (api_get("/v1/sandboxes/fork")->status == 200) {
			assert_text(session_output("fork", LOOK), OLD);
			assert_status(api_delete("/v1/sandboxes/fork"), 204);
		}
		assert_snapshots(0);
	}
}

E2E(crash, in_a_rollback_leaves_all_old_or_all_new_and_a_repeat_undoes_no_more)
{
	begin();
	box_snapshot("saved");
	const json_t *body = pack("{s:s}", "snapshot", "saved");
	int rolled_back = 0;
	int kept = 0;
	for (int step = 1, crashed = true; crashed; step++) {
		write_everywhere("new");
		crashed = crash_in(BOX "/rollback", body, step);
		const char *found = session_output("box", LOOK);
		bool was_done = strcmp(found, OLD) == 0;
		if (!was_done)
			assert_text(found, NEW);
		++*(was_done ? &rolled_back : &kept);
		write_everywhere("new");
		assert_status(post(BOX "/rollback", body, step), 200);
		assert_text(session_output("box", LOOK), was_done ? NEW : OLD);
	}
	require(rolled_back > 3 && kept > 3, "%d and %d", rolled_back, kept);
	assert_snapshots(1);
}
