#include "tests/support/lifecycle.h"

const char *state_of(const char *sandbox)
{
	return text_of(api_get("/v1/sandboxes/%s", sandbox), "state");
}

struct reply *box_suspend(const char *mode)
{
	struct reply *sandbox =
		assert_status(api_post(BOX "/suspend", "{s:s*}", "mode", mode), 200);
	assert_text(text_of(sandbox, "state"), "suspended");
	return sandbox;
}

void box_snapshot(const char *id)
{
	assert_status(api_post(BOX "/snapshots", "{s:s}", "id", id), 201);
}

const char *session_output(const char *sandbox, const char *command)
{
	struct reply *process =
		api_post(text("/v1/sandboxes/%s/processes", sandbox), "{s:s, s:s, s:i}", "command",
			 command, "session", "s", "wait_ms", PATIENCE_MS);
	assert_text(text_of(assert_status(process, 201), "stderr"), "");
	return text_of(process, "stdout");
}

static void assert_counts_up(const char *log, int at_least)
{
	int count = 0;
	for (char *end; *log != '\0'; log = end + 1)
		assert_number(strtol(log, &end, 10), ++count);
	require(count >= at_least, "it counted only to %d", count);
}

static int64_t ticked_bytes(void)
{
	return int_of(api_get(PROCESS("ticker")), "output_bytes");
}

void check_counter_continues(const char *mode, int cycles)
{
	box_start_with("{s:s, s:s, s:b}", "id", "counter", "command", COUNTER, "stdin", true);
	box_start("ticker", "n=0; while :; do echo $((++n)); read -t 0.01 <> <(:); done");
	for (int cycle = 1; cycle <= cycles; cycle++) {
		assert_text(text_of(box_suspend(NULL), "suspend_mode"), mode);
		int64_t ticked = ticked_bytes();
		if (cycle == cycles / 2)
			server_crash_and_restart();
		assert_text(state_of("box"), "suspended");
		assert_number(ticked_bytes(), ticked);
		assert_status(api("POST", PROCESS("counter") "/input", .body = "\n"), 200);
		box_wait_output("counter", text("%d\n", cycle));
		wait_until(ticked_bytes() > ticked);
	}
	api("POST", PROCESS("counter") "/input?close=true");
	struct reply *counter = box_wait("counter");
	assert_number(int_of(counter, "exit_code"), 0);
	assert_counts_up(text_of(counter, "stdout"), cycles);
	api_post(PROCESS("ticker") "/signal", "{s:s}", "signal", "KILL");
	assert_counts_up(text_of(box_wait("ticker"), "stdout"), cycles);
}

void check_fork_and_rollback(void)
{
	static const char look[] = "echo $PWD $word $(cat file ~/note) *";
	session_output("box", "mkdir work; cd work; word=old; echo old | tee file >~/note");
	box_start("busy", "echo begun; exec sleep 999");
	box_wait_output("busy", "begun");
	box_snapshot("saved");
	assert_status(api_post(BOX "/fork", "{s:s}", "id", "fork"), 201);
	assert_text(text_of(api_get(PROCESS("busy")), "state"), "running");

	session_output("box", "word=box; echo box | tee file >~/note; touch of-box");
	assert_text(session_output("fork", look), "/workspace/work old old old file\n");
	session_output("fork", "word=fork; echo fork | tee file >~/note; touch of-fork");
	assert_text(session_output("box", look), "/workspace/work box box box file of-box\n");

	session_output("box", "cd /");
	struct reply *box =
		assert_status(api_post(BOX "/rollback", "{s:s}", "snapshot", "saved"), 200);
	assert_text(text_of(box, "state"), "running");
	struct reply *busy = box_wait("busy");
	assert_text(text_of(busy, "state"), "lost");
	assert_text(text_of(busy, "reason"), "rolled_back");
	assert_text(text_of(busy, "stdout"), "begun\n");
	assert_text(session_output("box", look), "/workspace/work old old old file\n");
	assert_text(session_output("fork", look), "/workspace/work fork fork fork file of-fork\n");
}
