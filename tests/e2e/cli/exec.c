#include "base/fd.h"
#include "tests/support/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

static void start_box(void)
{
	server_start();
	box_create();
}

E2E(cli_exec, passes_on_output_and_status)
{
	start_box();
	struct program *plain = sandbar("exec", "box", "-c", "printf a; printf b >&2; exit 7");
	assert_text(assert_exit(plain, 7)->out, "a");
	assert_text(plain->err, "b");
	assert_text(sandbar_ok("exec", "box", "--", "printf", "%s|", "a b", "", "-t", "$x")->out,
		    "a b||-t|$x|");
	assert_text(
		sandbar_ok("exec", "--cwd", "/tmp", "-e", "A=1", "box", "-c", "echo $PWD $A")->out,
		"/tmp 1\n");
	assert_exit(sandbar("exec", "box", "--", "no-such-program"), 127);
	assert_exit(sandbar("exec", "box", "-c", "kill -9 $$"), 137);
	assert_contains(
		assert_exit(sandbar("exec", "box", "--timeout", "100ms", "--", "sleep", "600"), 137)
			->err,
		"timeout");
	assert_contains(assert_exit(sandbar("exec", "nothing", "--", "true"), 255)->err, "nothing");

	json_t *result = printed_json(
		assert_exit(sandbar("exec", "--json", "box", "-c", "echo hi; exit 3"), 3));
	assert_text(json_get_text(result, "stdout", ""), "hi\n");
	assert_number(json_get_int(result, "exit_code", 0), 3);
}

E2E(cli_exec, returns_at_the_exit_although_a_child_holds_the_output)
{
	start_box();
	assert_text(sandbar_ok("exec", "--id", "p", "box", "-c", "sleep 600 & echo hi")->out,
		    "hi\n");
	cr_assert(bool_of(api_get(PROCESS("p")), "output_open"));
}

E2E(cli_exec, takes_input_from_files_and_pipes_only)
{
	const size_t length = 5 * MIB;
	uint8_t *bytes = random_bytes(1, length);
	start_box();
	file_create("data", bytes, length);
	const char *scripts[] = {"$0 exec box -- cat < data",
				 "cat data | $0 exec box -- cat | cat"};
	for (size_t i = 0; i < COUNT(scripts); i++)
		assert_bytes(assert_exit(program_wait(shell_start(scripts[i])), 0)->out_bytes,
			     bytes, length);

	struct program *others = shell_start("set -e; $0 exec box -- cat < /dev/null\n"
					     "$0 exec box -i -- cat < /dev/null\n"
					     "$0 exec box -- cat <&-\n"
					     "$0 exec box -- seq 100000 > /dev/null\n"
					     "$0 exec box -- head -c 3 < /dev/zero\n"
					     "$0 exec box -c 'exec <&-; sleep 0.1' < data\n"
					     "$0 exec box -- head -n 1 < <(yes)\n"
					     "echo left | { $0 exec box -n -- cat; cat; }");
	assert_text(assert_exit(program_wait(others), 0)->out, "y\nleft\n");
	assert_text(others->err, "");
	struct program *unread =
		program_start(.argv = SANDBAR("exec", "box", "--", "true"), .open_input = true);
	assert_exit(program_wait(unread), 0);
}

E2E(cli_exec, an_id_runs_once_and_a_repeat_carries_on_with_the_input)
{
	start_box();
	const char *const *argv = SANDBAR("exec", "box", "--id", "p", "-c", "echo run; cat");
	struct program *first = program_start(.argv = argv, .open_input = true);
	program_write(first, "one ", 4);
	wait_for_output(first, "one ");
	kill(first->pid, SIGKILL);
	program_wait(first);
	for (int i = 0; i < 2; i++) {
		struct program *again =
			program_wait(program_start(.argv = argv, .input = "one two"));
		assert_text(assert_exit(again, 0)->out, "run\none two");
	}
	assert_exit(sandbar("exec", "box", "--id", "p", "--", "true"), 255);
}

E2E(cli_exec, detaches_and_attaches_later)
{
	start_box();
	assert_text(sandbar_ok("exec", "box", "-di", "--id", "p", "-c", "echo a; cat; exit 4")->out,
		    "p\n");
	struct program *attach = program_start(.argv = SANDBAR("attach", "box", "p"), .input = "b");
	assert_text(assert_exit(program_wait(attach), 4)->out, "a\nb");
	assert_text(assert_exit(sandbar("attach", "--offset", "2", "box", "p"), 4)->out, "b");

	json_t *started = printed_json(sandbar_ok("exec", "box", "-d", "--json", "--", "true"));
	const char *id = json_get_text(started, "id", "");
	assert_contains(assert_exit(sandbar("attach", "-i", "box", id), 255)->err,
			"takes no input");
}

E2E(cli_exec, forwards_signals_past_unread_input)
{
	start_box();
	const int numbers[] = {SIGINT, SIGTERM};
	for (size_t i = 0; i < COUNT(numbers); i++) {
		const char *script = "trap 'exit 42' INT; trap 'exit 55' TERM; "
				     "echo ready; while :; do sleep 0.05; done";
		struct program *exec =
			program_start(.argv = SANDBAR("exec", "box", "-c", script),
				      .input = scratch_alloc(8 * MIB), .input_length = 8 * MIB);
		wait_for_output(exec, "ready");
		kill(exec->pid, numbers[i]);
		assert_exit(program_wait(exec), 40 + numbers[i]);
	}
}

#define STUBBORN "trap 'echo caught' INT; echo ready; while :; do sleep 0.05; done"

static struct program *interrupt_twice(const char *const *argv)
{
	struct program *program = program_start(.argv = argv);
	wait_for_output(program, "ready");
	kill(program->pid, SIGINT);
	wait_for_output(program, "caught");
	kill(program->pid, SIGINT);
	return assert_exit(program_wait(program), 255);
}

E2E(cli_exec, a_second_interrupt_gives_up_and_says_how_to_come_back)
{
	start_box();
	struct program *exec = interrupt_twice(SANDBAR("exec", "box", "--id", "p", "-c", STUBBORN));
	assert_contains(exec->err, text("sandbar attach --offset %zu box p", strlen(exec->out)));
	assert_text(text_of(api_get(PROCESS("p")), "state"), "running");
}

E2E(cli_exec, the_way_back_continues_at_the_byte_that_a_stalled_reader_got)
{
	start_box();
	require(mkfifo("pipe", 0600) == 0);
	auto_fd int reader = open("pipe", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct program *exec =
		shell_start("exec \"$0\" exec box -n --id p -c 'seq 300000; " GATE("go") "' >pipe");
	int held = 0;
	wait_until(ioctl(reader, FIONREAD, &held) == 0 && held > 0);
	kill(exec->pid, SIGHUP);
	const char *way_back = strstr(assert_exit(program_wait(exec), 255)->err, "--offset ");
	require(way_back != NULL, "%s", exec->err);
	auto_buf struct buf got = {0};
	require(fd_read_all(reader, &got, 4 * MIB) == 0);
	assert_number(strtoull(way_back + strlen("--offset "), NULL, 10), got.length);

	box_open_gate("go");
	buf_append_text(&got,
			sandbar_ok("attach", "--offset", text("%zu", got.length), "box", "p")->out);
	assert_text(buf_text(&got), program_run("seq", "300000")->out);
	const char *refusal =
		assert_exit(sandbar("attach", "--offset", "9999999", "box", "p"), 255)->err;
	assert_contains(refusal, "the log closed");
	cr_assert_null(strstr(refusal, "may still be running"));
}

E2E(cli_exec, run_leaves_no_sandbox_however_it_ends)
{
	server_start();
	struct program *run =
		program_start(.argv = SANDBAR("run", "-c", "cat; exit 9"), .input = "x");
	assert_text(assert_exit(program_wait(run), 9)->out, "x");

	run = program_start(.argv = SANDBAR("run", "-c", "echo ready; exec sleep 600"));
	wait_for_output(run, "ready");
	kill(run->pid, SIGINT);
	assert_exit(program_wait(run), 130);

	run = program_start(.argv = SANDBAR("run", "-c", STUBBORN));
	wait_for_output(run, "ready");
	kill(run->pid, SIGHUP);
	assert_exit(program_wait(run), 255);

	interrupt_twice(SANDBAR("run", "-c", STUBBORN));
	assert_exit(program_wait(shell_start("$0 run -- yes | head -n 1")), 141);
	assert_text(sandbar_ok("ls", "--json")->out, "[]\n");
}

E2E(cli_exec, a_lost_process_has_no_status)
{
	start_box();
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "-c", "echo ready; sleep 600"));
	wait_for_output(exec, "ready");
	box_kill();
	assert_contains(assert_exit(program_wait(exec), 255)->err, "was lost (sandbox_died)");
}

E2E(cli_exec, stops_cleanly_when_its_output_cannot_be_written)
{
	start_box();
	struct program *closed = program_wait(shell_start("$0 exec box --id p -- yes | head -n 1"));
	assert_text(assert_exit(closed, 141)->out, "y\n");
	assert_text(closed->err, "");
	assert_text(text_of(box_wait("p"), "signal"), "PIPE");

	struct program *full = program_wait(shell_start("$0 exec box -- echo hi > /dev/full"));
	assert_contains(assert_exit(full, 255)->err, "No space left");
}

E2E(cli_exec, a_stalled_reader_costs_no_memory_and_loses_nothing)
{
	const size_t total = 96 * MIB;
	start_box();
	struct program *pipeline = shell_start(
		text("{ echo $BASHPID > pid; exec $0 exec box --id p -- head -c %zu /dev/zero; } |"
		     "{ until [ -e go ]; do sleep 0.02; done; wc -c; }",
		     total));
	wait_until(api_get(PROCESS("p"))->status == 200);
	box_wait("p");
	long pid = strtol(file_text("pid"), NULL, 10);
	const char *peak = strstr(file_text(text("/proc/%ld/status", pid)), "VmHWM:");
	cr_assert(SANITIZED || strtoul(peak + strlen("VmHWM:"), NULL, 10) * KIB < total / 3);
	assert_contains(file_text(text("/proc/%ld/fdinfo/1", pid)), "flags:\t01\n");
	file_create("go", "", 0);
	assert_text(assert_exit(program_wait(pipeline), 0)->out, text("%zu\n", total));
}
