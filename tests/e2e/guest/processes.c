/* What a process inherits from the guest, and what it cannot do to the guest. */
#include "tests/support/e2e.h"

#include <unistd.h>

#define COMMAND_MAX (1 * MIB)

static void box_boot(void)
{
	server_start();
	box_create();
}

static struct reply *run_argv(json_t *argv)
{
	return box_start_with("{s:O, s:i}", "argv", argv, "wait_ms", PATIENCE_MS);
}

static int64_t send_signal(const char *id, const char *name)
{
	struct reply *reply = api_post(text(PROCESS("%s") "/signal", id), "{s:s}", "signal", name);
	return int_of(assert_status(reply, 200), "signalled");
}

static bool any_runs(const char *name)
{
	return strstr(box_output("cat /proc/[0-9]*/comm; true"), name) != NULL;
}

static void require_own_pid_namespace(void)
{
	char ours[64] = {0};
	require(readlink("/proc/self/ns/pid", ours, sizeof ours - 1) > 0);
	const char *theirs = box_output("readlink /proc/self/ns/pid");
	assert_contains(theirs, "pid:[");
	require(strstr(theirs, ours) == NULL, "the sandbox shares our PID namespace");
}

E2E(guest, a_process_starts_clean)
{
	box_boot();
	box_start_with("{s:s, s:s, s:b}", "id", "neighbour", "command", "cat", "stdin", true);
	const char *list = "ls -m /proc/$$/fd; true";
	assert_text(box_output(list), "0, 1, 2\n");
	struct reply *terminal = box_start_with("{s:s, s:{s:i, s:i}, s:i}", "command", list, "tty",
						"rows", 24, "cols", 80, "wait_ms", PATIENCE_MS);
	assert_text(text_of(terminal, "stdout"), "0, 1, 2\r\n");

	struct reply *signals =
		run_argv(pack("[s, s, s]", "grep", "^Sig[BI]", "/proc/self/status"));
	assert_text(text_of(signals, "stdout"),
		    "SigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
	assert_text(box_output("ulimit -Sn"), "1024\n");
	assert_text(box_output("cat /proc/self/oom_score_adj"), "1000\n");
	assert_text(box_output("while grep -qx 1000 /proc/$PPID/oom_score_adj; do :; done; "
			       "cat /proc/1/oom_score_adj /proc/$PPID/oom_score_adj"),
		    text_repeat(file_text("/proc/self/oom_score_adj"), 2));
}

E2E(guest, is_out_of_the_workloads_reach)
{
	box_boot();
	assert_text(box_output("cat /proc/1/comm /proc/$PPID/comm"),
		    "sandbar-guest\nsandbar-keeper\n");
	const char *reached = box_output("for pid in 1 $PPID $$; do"
					 "  for file in fd/3 fd/4 mem environ; do"
					 "    (: </proc/$pid/$file) && echo ${pid/#$$/own} $file;"
					 "  done; "
					 "done; true");
	assert_text(reached, "own mem\nown environ\n");
	assert_error(api_get(BOX "/files?path=/proc/1/environ"), 403, "forbidden", "/proc/1");
}

E2E(guest, a_status_outlives_the_keeper)
{
	box_boot();
	static const char *const commands[] = {
		"kill -9 $PPID; echo out; exit 5",
		"kill -9 $PPID; while [ -e /proc/$PPID ]; do sleep 0.01; done; echo out; exit 5",
		"kill -STOP $PPID; echo out; exit 5",
		"kill -TERM $PPID; echo out; exit 5",
	};
	/* Several times each, since they race with the keeper's reports. */
	for (size_t i = 0; i < 10 * COUNT(commands); i++) {
		struct reply *process = box_run(commands[i % COUNT(commands)]);
		assert_number(int_of(process, "exit_code"), 5);
		assert_text(text_of(process, "stdout"), "out\n");
	}
	wait_until(strcmp(box_output("cat /proc/[0-9]*/comm | grep -c keeper"), "1\n") == 0);
}

E2E(guest, descendants_can_be_killed_without_a_keeper)
{
	box_boot();
	box_start("p", "kill -9 $PPID; (setsid sleep 600 & exec sleep 600) & "
		       "while [ -e /proc/$PPID ]; do sleep 0.01; done");
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
	wait_until(strcmp(box_output("cat /proc/[0-9]*/comm | grep -c sleep; true"), "2\n") == 0);
	assert_number(send_signal("p", "KILL"), 2);
	wait_until(!bool_of(api_get(PROCESS("p")), "output_open"));
	wait_until(!any_runs("sleep"));
}

E2E(guest, a_kill_catches_a_process_that_keeps_moving)
{
	box_boot();
	require_own_pid_namespace();
	/* Each shell starts the next and exits, so no pid lasts as long as a look at /proc. */
	box_start("p", "echo 'sh hop &' >hop; sh hop");
	require(bool_of(box_wait("p"), "output_open"));
	send_signal("p", "KILL");
	wait_until(!bool_of(api_get(PROCESS("p")), "output_open"));
}

E2E(guest, timeouts_that_come_together_kill_only_their_own)
{
	box_boot();
	struct random random = {3};
	const int count = 60;
	for (int i = 0; i < count; i++) {
		int timeout_ms = (i % 2 ? 3600 * 1000 : 100) + (int)random_below(&random, 200);
		box_start_with("{s:s, s:[s, s], s:i}", "id", text("p%d", i), "argv", "sleep", "600",
			       "timeout_ms", timeout_ms);
	}
	for (int i = 0; i < count; i += 2)
		assert_text(text_of(box_wait(text("p%d", i)), "reason"), "timeout");
	for (int i = 1; i < count; i += 2) {
		assert_number(send_signal(text("p%d", i), "TERM"), 1);
		assert_number(int_of(box_wait(text("p%d", i)), "exit_code"), 143);
	}
}

E2E(guest, survives_a_kill_of_everything)
{
	box_boot();
	require_own_pid_namespace();
	pid_t guest = box_guest_pid();
	box_start("bystander", "echo ready; sleep 600");
	box_wait_output("bystander", "ready");

	struct reply *killer = box_run("kill -9 -1; kill -9 1; echo alive; exit 7");
	assert_number(int_of(killer, "exit_code"), 7);
	assert_text(text_of(killer, "stdout"), "alive\n");
	struct reply *bystander = box_wait("bystander");
	assert_number(int_of(bystander, "exit_code"), 137);
	assert_text(text_of(bystander, "reason"), "signal");
	assert_text(box_output("echo next"), "next\n");
	assert_number(box_guest_pid(), guest);
}

E2E(guest, runs_commands_longer_than_an_argument)
{
	box_boot();
	const char *head = "text='";
	const char *tail = "'\nls -m /proc/$$/fd; cat; echo $0 $# ${#text}; exit 3";
	const size_t sizes[] = {128 * KIB - 1, 128 * KIB, COMMAND_MAX};
	for (size_t i = 0; i < COUNT(sizes); i++) {
		size_t padding = sizes[i] - strlen(head) - strlen(tail);
		const char *command = text("%s%s%s", head, text_repeat("\\", padding), tail);
		struct reply *process = box_start_with("{s:s, s:s, s:i}", "command", command,
						       "input", "input\n", "wait_ms", PATIENCE_MS);
		assert_text(text_of(process, "stdout"),
			    text("0, 1, 2\ninput\nbash 0 %zu\n", padding));
		assert_number(int_of(process, "exit_code"), 3);
	}
}
