/* What the shared suite does not cover. */
#include "tests/engines/docker/daemon.h"
#include "tests/engines/docker/images.h"
#include "tests/engines/engine.h"

static struct reply *put_default(const json_t *template)
{
	return api("PUT", "/v1/templates/default", .json = template);
}

static void use_image(const char *image)
{
	assert_status(put_default(daemon_template(image)), 200);
}

static struct reply *try_create(const char *id)
{
	return api_post("/v1/sandboxes", "{s:s}", "id", id);
}

static struct reply *try_limits(const char *id, json_t *limits)
{
	return api_post("/v1/sandboxes", "{s:s, s:O}", "id", id, "limits", limits);
}

static const char *container_of_box(void)
{
	return text("sandbar-%s", text_of(api_get(BOX), "uid"));
}

static void check_confinement(void)
{
	assert_text(box_output("grep -E '^(CapBnd|NoNewPrivs|Seccomp):' /proc/self/status"),
		    "CapBnd:\t00000000000004fb\nNoNewPrivs:\t1\nSeccomp:\t2\n");
	assert_text(box_output("ls /sys/class/net; hostname; echo $HOME $LANG $PWD"),
		    "lo\nbox\n/root C.UTF-8 /workspace\n");
	assert_text(box_output("stat -c %a /tmp; touch ~/a /tmp/a /dev/shm/a"), "1777\n");
	assert_contains(box_output("cat /etc/ssh/ssh_config.d/*"), "/dev/shm/.sandbar/ssh_config");
	assert_text(box_output("ls -A /.sandbar-door"), "");
	static const char *const refused[] = {"touch /.sandbar-door/new", "readlink /proc/1/fd/3",
					      "chmod 777 /.sandbar-guest", "echo >>/etc/hosts"};
	for (size_t i = 0; i < COUNT(refused); i++)
		require(int_of(box_run(refused[i]), "exit_code") == 1, "%s", refused[i]);
}

static const char *cgroup_value(const char *sandbox, const char *v2, const char *v1)
{
	return text_of(sandbox_run(sandbox, text("cd /sys/fs/cgroup; cat %s || cat %s", v2, v1)),
		       "stdout");
}

static void check_limits(void)
{
	assert_text(cgroup_value("box", "pids.max", "pids/pids.max"), "4096\n");
	assert_status(try_limits("small",
				 pack("{s:i, s:f, s:i}", "memory_mb", 64, "cpus", 0.5, "pids", 50)),
		      201);
	assert_text(cgroup_value("small", "pids.max", "pids/pids.max"), "50\n");
	assert_text(cgroup_value("small", "memory.max", "memory/memory.limit_in_bytes"),
		    "67108864\n");
	assert_contains(cgroup_value("small", "cpu.max", "cpu/cpu.cfs_quota_us"), "50000");
	assert_number(int_of(sandbox_run("small", "dd if=/dev/zero of=/dev/null bs=200M count=1"),
			     "exit_code"),
		      137);
	assert_text(text_of(sandbox_run("small", "echo alive"), "stdout"), "alive\n");
	engine_remove(&docker_engine, "small");

	/* Which of the two depends on the file system that the test runs on. */
	struct reply *disk = try_limits("disk", pack("{s:i}", "disk_mb", 32));
	if (disk->status == 201)
		assert_text(text_of(sandbox_run("disk",
						"dd if=/dev/zero of=a bs=1M count=40 || echo full"),
				    "stdout"),
			    "full\n");
	else
		assert_error(disk, 400, "invalid_request", "limits.disk_mb cannot be enforced");
	api_delete("/v1/sandboxes/disk");
}

static void check_reboot(void)
{
	box_output("echo kept >/file");
	box_start("sleep", "sleep 999");
	docker_engine.kill(text_of(api_get(BOX), "uid"));
	assert_text(text_of(box_wait("sleep"), "state"), "lost");
	assert_text(box_output("cat /file; ls -A /.sandbar-door"), "kept\n");
}

static void check_engine(const char *name)
{
	daemon_start(name);
	server_start();
	use_image(image_of_busybox());
	struct api_call *twin =
		api_begin("POST", "/v1/sandboxes", .json = pack("{s:s}", "id", "twin"));
	box_create();
	assert_status(api_finish(twin), 201);
	assert_number(strlen(docker("images", "--all", "--quiet")), strlen("0123456789ab\n"));
	engine_remove(&docker_engine, "twin");
	check_confinement();
	check_limits();
	check_reboot();
	engine_remove(&docker_engine, "box");
	assert_text(docker("ps", "--all", "--quiet"), "");
}

static void check_awkward_image(const char *name)
{
	daemon_start(name);
	server_start();
	use_image(image_in_registry());
	box_create();
	box_start_with("{s:s, s:[s, s]}", "id", "env", "argv", "busybox", "env");
	const char *variables = text("\n%s", text_of(box_wait("env"), "stdout"));
	assert_contains(variables, "\nCOLOUR=green\n");
	assert_contains(variables, "\nPATH=/\n");
	assert_contains(variables, "\nLANG=C\n");
	assert_contains(variables, "\nHOME=/root\n");
	assert_status(api("PUT", BOX "/files?path=note", .body = "text"), 200);
	assert_text(api_get(BOX "/files?path=/workspace/note")->text, "text");
	assert_contains(
		docker("inspect", "--format", "{{.Config.Healthcheck.Test}}", container_of_box()),
		"NONE");
	assert_error(try_limits("disk", pack("{s:i}", "disk_mb", 32)), 400, "invalid_request",
		     "VOLUME");
	engine_remove(&docker_engine, "box");
	assert_text(docker("volume", "ls", "--quiet"), "");

	use_image(REGISTRY "/absent:1");
	assert_error(try_create("absent"), 404, "not_found", "cannot pull " REGISTRY "/absent:1");
	use_image(text("tar:%s/registry.yml", fixture.root));
	assert_error(try_create("junk"), 400, "invalid_request", "must be a tar archive");
	use_image(text("tar:%s/absent.tar", fixture.root));
	assert_error(try_create("no-file"), 404, "not_found", "absent.tar");
}

E2E(docker, confines_and_limits)
{
	check_engine("docker");
}

E2E(podman, confines_and_limits)
{
	check_engine("podman");
}

E2E(docker, pulls_and_runs_any_image)
{
	check_awkward_image("docker");
}

E2E(podman, pulls_and_runs_any_image)
{
	check_awkward_image("podman");
}

E2E(docker, outlasts_its_daemon)
{
	daemon_start("docker");
	server_start();
	use_image(image_of_busybox());
	box_create();
	box_start_with("{s:s, s:[s], s:b}", "id", "cat", "argv", "cat", "stdin", true);
	const char *uid = text_of(sandbox_create("doomed"), "uid");
	const char *victim = text("sandbar-%s", text_of(sandbox_create("victim"), "uid"));
	const char *victim_pid = docker("inspect", "--format", "{{.State.Pid}}", victim);

	daemon_hold();
	server_crash_and_restart();
	assert_text(box_output("echo up"), "up\n");
	assert_error(try_create("late"), 503, "unavailable", "start the engine");
	assert_error(api_delete("/v1/sandboxes/doomed"), 503, "unavailable", "engine/socket");
	daemon_signal("KILL", victim_pid);
	wait_until(strcmp(text_of(api_get("/v1/sandboxes/victim"), "state"), "suspended") == 0);

	daemon_release();
	assert_text(text_of(sandbox_run("victim", "echo again"), "stdout"), "again\n");
	wait_until(api_get("/v1/sandboxes/doomed")->status == 404);
	engine_assert_gone(&docker_engine, uid);
	assert_status(api("POST", PROCESS("cat") "/input?close=true", .body = "typed"), 200);
	assert_text(text_of(box_wait("cat"), "stdout"), "typed");
	check_reboot();
}

E2E(docker, reports_a_lost_container_and_spares_anothers)
{
	daemon_start("docker");
	server_start();
	use_image(image_of_busybox());
	box_create();
	const char *name = container_of_box();
	const char *image = text("%.71s", docker("inspect", "--format", "{{.Image}}", name));
	docker("rm", "--force", name);
	wait_until(strcmp(text_of(api_get(BOX), "state"), "suspended") == 0);
	assert_error(api_get(BOX "/files/list"), 404, "not_found", "was removed from the engine");

	docker("run", "--detach", "--network", "none", "--name", name, "--label",
	       "sandbar.box=/elsewhere", image, "sleep", "999");
	assert_error(api_get(BOX "/files/list"), 403, "forbidden", "another state directory");
	assert_status(api_delete(BOX), 204);
	assert_text(docker("ps", "--format", "{{.Names}}"), text("%s\n", name));
}

E2E(docker, keeps_a_sandbox_that_it_cannot_stop)
{
	daemon_start("docker");
	server_start();
	use_image(image_of_busybox());
	box_create();
	const char *name = container_of_box();
	docker("rename", name, "renamed");
	assert_error(api_delete(BOX), 503, "unavailable", "the guest still runs");
	docker("rename", "renamed", name);
	wait_until(api_get(BOX)->status == 404);
	assert_text(docker("ps", "--all", "--quiet"), "");
}

E2E(docker, refuses_by_name)
{
	static const struct {
		const char *member, *value, *mention;
	} cases[] = {
		{"options", "{}", "options.socket"},
		{"options", "{\"socket\": \"relative.sock\"}", "absolute path"},
		{"options", "{\"privileged\": true}", "privileged"},
		{"image", "\"host\"", "set image"},
		{"image", "\"dir:/srv/root\"", "use tar:PATH"},
		{"image", "\"oci:/srv/layout\"", "skopeo"},
		{"image", "\"tar:root.tar\"", "absolute path"},
		{"image", "\"a/../../info\"", "reference"},
		{"image", "\"a b\\r\\n\"", "reference"},
		{"image", "\"a?all=1\"", "reference"},
		{"mounts", "[{\"source\": \"/srv\"}]", "no mounts"},
		{"tools", "\"auto\"", "no tools"},
	};
	server_start();
	for (size_t i = 0; i < COUNT(cases); i++) {
		json_t *template = daemon_template("example");
		json_object_set_new(template, cases[i].member,
				    json_loads(cases[i].value, JSON_DECODE_ANY, NULL));
		assert_error(put_default(template), 400, "invalid_request", cases[i].mention);
	}

	/* No engine runs, and a sandbox that never reached one can be deleted without it. */
	use_image("example");
	assert_error(try_create("box"), 503, "unavailable", text("%s/engine/socket", fixture.root));
	api_delete(BOX);
	assert_status(api_get(BOX), 404);
}
