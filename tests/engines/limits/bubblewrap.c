#include "tests/engines/bubblewrap/images.h"
#include "tests/engines/limits/checks.h"

E2E(limits, memory_kills_the_workload_and_says_so)
{
	server_start();
	check_memory_limit(&bubblewrap_engine);
}

E2E(limits, a_fork_bomb_is_held_and_can_be_killed)
{
	server_start();
	check_pids_limit(&bubblewrap_engine);
	box_create();
	assert_text(box_output("ulimit -Hu"), "4096\n");
}

E2E(limits, a_full_disk_boots_and_is_deleted)
{
	server_start();
	check_disk_limit(&bubblewrap_engine);
}

E2E(limits, a_backup_has_what_was_just_written_to_a_disk)
{
	server_start();
	box_create_limited("{s:i}", "disk_mb", 24);
	box_output("echo written-$((6 * 7)) >file");
	assert_exit(program_run(source_path("deploy/backup.sh"), fixture.state, "backup.tar"), 0);
	assert_exit(program_run("grep", "-q", "written-42", "backup.tar"), 0);
	engine_remove(&bubblewrap_engine, "box");
}

E2E(limits, cpus_throttle)
{
	server_start();
	box_create_limited("{s:f}", "cpus", 0.05);
	assert_contains(box_cgroup_text("cpu.cfs_quota_us", "cpu.max"), "5000");
	box_start("spin", "while :; do :; done");
	wait_until(strstr(box_cgroup_text("cpu.stat", "cpu.stat"), "nr_throttled 0") == NULL);
	assert_contains(box_cgroup_text("cpu.stat", "cpu.stat"), "nr_throttled");
	engine_remove(&bubblewrap_engine, "box");
}

E2E(limits, a_server_in_another_cgroup_removes_them)
{
	server_start();
	box_create_limited("{s:i, s:i}", "memory_mb", 64, "cpus", 1);
	server_kill();
	server_start("--cgroup-parent", "/elsewhere");
	assert_text(box_output("echo adopted"), "adopted\n");
	engine_remove(&bubblewrap_engine, "box");
}

E2E(limits, an_ordinary_user_is_told_what_cannot_be_had)
{
	server_start_rootless();
	assert_error(box_attempt_limited("{s:i}", "memory_mb", 64), 400, "invalid_request",
		     "--cgroup-parent");
	assert_error(box_attempt_limited("{s:i}", "cpus", 1), 400, "invalid_request",
		     "limits.cpus cannot be enforced");
	assert_error(box_attempt_limited("{s:i}", "disk_mb", 64), 400, "invalid_request",
		     "as root");
	use_port(server.port);
	const char *report = sandbar_ok("doctor")->out;
	assert_contains(report, "note  limit memory_mb: cannot be enforced");
	assert_contains(report, "note  limit disk_mb");
	require(strstr(report, "FAIL") == NULL && strstr(report, "limit pids") == NULL, "%s",
		report);
	check_pids_limit(&bubblewrap_engine);
}
