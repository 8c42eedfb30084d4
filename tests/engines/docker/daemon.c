#include "tests/engines/docker/daemon.h"

#include <sys/stat.h>
#include <unistd.h>

static struct program *engine;

static const char *daemon_path(const char *name)
{
	return text("%s/engine%s", fixture.root, name);
}

static const char *const *join(const char *const *first, const char *const *second)
{
	struct buf *list = scratch_alloc(sizeof *list);
	for (; *first != NULL; first++)
		buf_append(list, first, sizeof *first);
	do
		buf_append(list, second, sizeof *second);
	while (*second++ != NULL);
	return (const char *const *)list->data;
}

static bool answers(void)
{
	return program_run("curl", "-sfm", "5", "--unix-socket", daemon_path("/socket"),
			   "http://localhost/_ping")
		       ->exit_code == 0;
}

static void await_answer(void)
{
	for (int64_t since = clock_steady_ms(); !answers();)
		wait_pause(HERE, text("the engine answers. It said: %s", program_errors(engine)),
			   since);
}

void daemon_start(const char *name)
{
	require(geteuid() == 0, "a container engine needs root");
	require(mkdir(daemon_path(""), 0755) == 0);
	const char *script = source_path("tests/engines/docker/daemon.sh");
	engine = program_start(.argv = LIST("bash", script, daemon_path(""), name),
			       .open_input = true);
	await_answer();
}

json_t *daemon_template(const char *image)
{
	return pack("{s:s, s:s, s:{s:s}}", "backend", "docker", "image", image, "options", "socket",
		    daemon_path("/socket"));
}

static const char *outer_pid(void)
{
	return text("%ld", strtol(file_text(daemon_path("/outer-pid")), NULL, 10));
}

static struct program *start_in_network(const char *const *argv)
{
	return program_start(.argv = join(LIST("nsenter", "--net", "--target", outer_pid()), argv),
			     .env = LIST(text("DOCKER_HOST=unix://%s", daemon_path("/socket")),
					 "DOCKER_CONTEXT="));
}

const char *daemon_run(const char *const *argv)
{
	return assert_exit(program_wait(start_in_network(argv)), 0)->out;
}

void daemon_signal(const char *signal_name, const char *pid)
{
	require(strtol(pid, NULL, 10) > 1);
	assert_exit(program_run("nsenter", text("--pid=/proc/%s/ns/pid_for_children", outer_pid()),
				"kill", "-s", signal_name, text("%ld", strtol(pid, NULL, 10))),
		    0);
}

void daemon_hold(void)
{
	file_create(daemon_path("/hold"), "", 0);
	daemon_signal("TERM", file_text(daemon_path("/pid")));
	wait_until(access(daemon_path("/pid"), F_OK) < 0);
}

void daemon_release(void)
{
	require(unlink(daemon_path("/hold")) == 0);
	await_answer();
}

void registry_start(void)
{
	const char *config = text("version: 0.1\nhttp: {addr: '" REGISTRY "'}\n"
				  "storage: {filesystem: {rootdirectory: '%s'}}\n",
				  daemon_path("/registry"));
	file_create("registry.yml", config, strlen(config));
	start_in_network(LIST("docker-registry", "serve", "registry.yml"));
	wait_until(program_wait(start_in_network(LIST("curl", "-sf", "http://" REGISTRY "/v2/")))
			   ->exit_code == 0);
}
