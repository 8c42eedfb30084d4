#include "tests/engines/bubblewrap/images.h"
#include "tests/engines/limits/checks.h"
#include "tests/engines/oci/engine.h"

static struct reply *put_template(json_t *template)
{
	return api("PUT", "/v1/templates/default", .json = template);
}

static void check_confinement(void)
{
	assert_text(
		box_output(
			"id -u; grep -E '^(CapPrm|CapEff|CapBnd|Seccomp):' /proc/self/status | cut "
			"-f 2 | uniq"),
		"0\n00000000000004fb\n2\n");
	assert_box_fails("unshare -U true", "not permitted");
	assert_box_fails(": </proc/1/mem", "Permission denied");
	assert_box_fails(": </proc/1/fd/0", "/proc/1/fd/0");
	assert_box_fails("echo >/run/sandbar-guest", "Read-only");
	assert_box_fails("echo >/dev/.sandbar-filter", "Read-only");
	assert_text(box_output("readlink /etc/ssh/ssh_config.d/*; hostname"),
		    "/dev/shm/.sandbar/ssh_config\nbox\n");
}

static void check_mounts(const char *runtime)
{
	assert_status(put_template(oci_template(runtime)), 200);
	on_host("mkdir -p shared; rm -f shared/*");
	assert_status(api_post("/v1/sandboxes", "{s:s, s:[{s:s, s:s}, {s:s, s:s, s:b}]}", "id",
			       "box", "mounts", "source", host_path("shared"), "target",
			       "/srv/shared", "source", host_path("shared"), "target",
			       "/workspace/seen", "read_only", true),
		      201);
	check_confinement();
	assert_text(
		box_output(
			"echo made >/srv/shared/made; chmod 4755 /srv/shared/made; cat seen/made"),
		"made\n");
	assert_text(on_host("stat -c '%u %a' shared/made"), on_host("stat -c '%u 644' shared"));
	assert_box_fails("touch seen/other", "Read-only");

	box_output(text("touch /owned; chown 7:8 /owned; rm -r /etc/ssh; ln -s %s /etc/ssh",
			host_path("shared")));
	box_output("rm /etc/passwd /etc/group; mkdir /etc/passwd; ln -s /dev/zero /etc/group");
	box_halt();
	assert_text(box_output("busybox stat -c %u:%g /owned"), "7:8\n");
	assert_text(on_host("ls shared"), "made\n");
	engine_remove(&runc_engine, "box");
}

E2E(oci, each_runtime_confines_and_mounts)
{
	server_start();
	for (const char *const *runtime = LIST("runc", "crun", "runsc"); *runtime != NULL;
	     runtime++)
		check_mounts(*runtime);
}

E2E(oci, each_runtime_runs_for_an_ordinary_user)
{
	on_host(text("cp %s .", engines_path("image.tar")));
	server_start_rootless();
	for (const char *const *runtime = LIST("runc", "crun", "runsc"); *runtime != NULL;
	     runtime++) {
		json_t *template = oci_template(*runtime);
		json_object_set_new(template, "image",
				    json_sprintf("tar:%s", host_path("image.tar")));
		assert_status(put_template(template), 200);
		box_create();
		check_confinement();
		box_output("echo kept >/etc/kept");
		box_halt();
		assert_text(box_output("cat /etc/kept"), "kept\n");
		engine_remove(&runc_engine, "box");
	}
}

E2E(oci, limits_hold)
{
	engine_use(&runc_engine);
	check_memory_limit(&runc_engine);
	check_pids_limit(&runc_engine);
	check_disk_limit(&runc_engine);
	engine_use(&gvisor_engine);
	check_pids_limit(&gvisor_engine);

	box_create_limited("{s:i}", "memory_mb", 128);
	require_own_pid_namespace();
	assert_text(box_cgroup_text("memory.memsw.limit_in_bytes", "memory.max"), "134217728\n");
	box_start("hog", "tail -c 300M <(head -c 300M /dev/zero)");
	assert_text(text_of(box_wait("hog"), "state"), "lost");
	assert_contains(text_of(api_get(BOX), "reason"), "limits.memory_mb");
	assert_text(box_output("echo again"), "again\n");
}

E2E(oci, gvisor_finds_orphans_and_signals_a_terminals_job)
{
	engine_use(&gvisor_engine);
	box_create();
	box_start("other", "exec sleep 998");
	box_start("daemon", "env -i setsid -f sleep 999 >/dev/null 2>&1");
	require(bool_of(box_wait("daemon"), "active"));
	assert_status(api_post(PROCESS("daemon") "/signal", "{s:s}", "signal", "KILL"), 200);
	wait_until(!bool_of(api_get(PROCESS("daemon")), "active"));
	assert_text(box_output("ps -C sleep -o args="), "sleep 998\n");

	box_start_with("{s:s, s:[s, s], s:{s:i, s:i}}", "id", "tty", "argv", "bash", "--norc",
		       "tty", "rows", 10, "cols", 50);
	api("POST", PROCESS("tty") "/input",
	    .body = "sleep 997 & (trap 'echo size$((1+1))' WINCH; echo job$((1+1)); while :; do "
		    "sleep 0.1; done)\n");
	box_wait_output("tty", "job2");
	api_post(PROCESS("tty") "/resize", "{s:i, s:i}", "rows", 12, "cols", 60);
	box_wait_output("tty", "size2");
	api("POST", PROCESS("tty") "/input", .body = "\x03");
	api("POST", PROCESS("tty") "/input", .body = "echo status $?; kill %1 && exit\n");
	box_wait_output("tty", "status 130");
	wait_until(!bool_of(api_get(PROCESS("tty")), "active"));
}

E2E(oci, refusals_name_the_remedy)
{
	server_start();
	assert_error(put_template(pack("{s:s}", "backend", "oci")), 400, "invalid_request",
		     "needs an image");
	assert_error(put_template(oci_template("bin/runc")), 400, "invalid_request",
		     "absolute path");
	assert_status(put_template(oci_template("/absent/runsc")), 200);
	assert_error(sandbox_attempt("box"), 400, "invalid_request", "apt-get install runsc");
	assert_status(put_template(oci_template("/bin/ls")), 200);
	assert_error(sandbox_attempt("box"), 503, "unavailable", "unrecognized option");
}
