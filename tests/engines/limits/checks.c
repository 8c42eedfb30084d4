#include "tests/engines/limits/checks.h"

#include "tests/e2e/backends/host_files.h"

#define HOG "tail -c 300M <(head -c 300M /dev/zero)"

const char *box_cgroup_text(const char *v1_name, const char *v2_name)
{
	return on_host(
		text("for c in $(<state/boxes/%s/cgroups); do cat $c/%s || cat $c/%s || :; done",
		     text_of(api_get(BOX), "uid"), v1_name, v2_name));
}

void require_own_pid_namespace(void)
{
	assert_contains(box_output("tr '\\0' ' ' </proc/1/cmdline"), "sandbar-guest --");
}

static void assert_end(struct reply *process, int exit_code, const char *reason)
{
	assert_number(int_of(process, "exit_code"), exit_code);
	assert_text(text_of(process, "reason"), reason);
}

void check_memory_limit(const struct engine *engine)
{
	box_create_limited("{s:i}", "memory_mb", 48);
	require_own_pid_namespace();
	assert_text(box_cgroup_text("memory.memsw.limit_in_bytes", "memory.max"), "50331648\n");
	box_start("bystander", "echo $$ >pid; echo begun; exec sleep 999");
	box_wait_output("bystander", "begun");

	assert_end(box_run("exec " HOG), 137, "oom");
	assert_end(box_run(HOG "; exit"), 137, "oom");
	box_output("kill -9 $(<pid)");
	assert_end(box_wait("bystander"), 137, "signal");

	box_start("signalled", "exec sleep 999");
	assert_end(box_run(HOG "; true"), 0, "exit");
	assert_end(box_run("kill -9 $$"), 137, "signal");
	assert_end(box_run("exit 137"), 137, "exit");
	assert_status(api_post(PROCESS("signalled") "/signal", "{s:s}", "signal", "KILL"), 200);
	assert_end(box_wait("signalled"), 137, "signal");
	engine_remove(engine, "box");
}

void check_pids_limit(const struct engine *engine)
{
	box_create_limited("{s:i}", "pids", 30);
	require_own_pid_namespace();
	assert_text(box_output("ulimit -Hu"), "30\n");
	assert_box_fails("ulimit -u 31", "not permitted");
	box_start("bomb", "f() { f & f & wait; exec sleep 999; }; f");
	box_wait_output("bomb", "fork: retry");

	int count = (int)strtol(box_output("set -- /proc/[0-9]*; echo $#"), NULL, 10);
	require(count >= 25 && count <= 35, "%d processes", count);
	assert_status(api("PUT", BOX "/files?path=note", .body = "still here"), 200);
	assert_status(api_post(PROCESS("bomb") "/signal", "{s:s}", "signal", "KILL"), 200);
	wait_until(!bool_of(api_get(PROCESS("bomb")), "active"));
	assert_text(box_output("cat note | cat"), "still here");
	engine_remove(engine, "box");
}

void check_disk_limit(const struct engine *engine)
{
	box_create_limited("{s:i}", "disk_mb", 24);
	const char *uid = text_of(api_get(BOX), "uid");
	box_output("echo kept >kept");
	assert_box_fails("head -c 30M /dev/zero >~/large", "No space left");
	for (int boot = 0; boot < 2; boot++) {
		assert_box_fails("head -c 1M /dev/zero >>/tmp/rest", "No space left");
		assert_box_fails("for i in {1..9999}; do : >/tmp/$i || exit; done",
				 "No space left");
		box_halt();
		assert_text(box_output("cat kept"), "kept\n");
	}
	box_output("rm ~/large /tmp/1*; head -c 8M /dev/zero >~/small");

	/* As when the host restarts. */
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	on_host(text("umount state/boxes/%s", uid));
	server_start_again();
	assert_text(box_output("cat kept"), "kept\n");
	assert_box_fails("head -c 30M /dev/zero >large", "No space left");
	engine_remove(engine, "box");
	wait_until(strstr(on_host("losetup --list"), uid) == NULL);
}
