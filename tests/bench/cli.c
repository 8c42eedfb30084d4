/* The sandbar command beside other commands that do the same, each from its spawn. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/docker.h"
#include "tests/bench/measurements.h"
#include "tests/bench/openssh.h"
#include "tests/bench/programs.h"
#include "tests/bench/rig.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define CONTAINER "box"

static const char *sandbar;
static const char *ssh_config;
static const char *control_path;

static double until_exit(const char *const *argv)
{
	double start = now();
	rig_run_locally(argv);
	return now() - start;
}

/* It must go on to print "first" and succeed, which is not timed. */
static double until_output(const char *const *argv)
{
	double start = now();
	struct piped program = piped_start(argv, false);
	auto_buf struct buf output = {0};
	output.length = read(program.output, buf_reserve(&output, 1), 1) == 1;
	double seconds = now() - start;
	fd_read_all(program.output, &output, KIB);
	if (piped_finish(&program) != 0 || strcmp(buf_text(&output), "first\n") != 0)
		die("%s failed, and printed \"%s\"", argv[0], buf_text(&output));
	return seconds;
}

static double sandbar_exec(void)
{
	return until_exit(ARGV(sandbar, "exec", "box", "--", "true"));
}

/* With no way to log in, it fails unless the master takes the command. */
static double ssh_exec(void)
{
	return until_exit(ARGV("ssh", "-F", ssh_config, "-S", control_path, "-o",
			       "PubkeyAuthentication=no", "box", "true"));
}

static void await_master(pid_t master)
{
	for (; access(control_path, F_OK) < 0; usleep(1000))
		if (waitpid(master, NULL, WNOHANG) != 0)
			die("ssh could not log in");
}

void measure_ssh_exec(void)
{
	auto_free char *program = cli_prepare();
	auto_free char *config = openssh_start();
	auto_free char *socket = mem_printf("%s/master", rig.directory);
	sandbar = program;
	ssh_config = config;
	control_path = socket;
	struct piped master =
		piped_start(ARGV("ssh", "-F", config, "-S", socket, "-M", "-N", "box"), false);
	await_master(master.pid);
	compare(&(struct comparison){.sandbar = sandbar_exec,
				     .baseline = ssh_exec,
				     .baseline_name = "multiplexed ssh",
				     .warm_up_rounds = 20,
				     .rounds = 500,
				     .goal = 0.6});
	kill(master.pid, SIGKILL);
	piped_finish(&master);
}

static double docker_exec(void)
{
	return until_exit(ARGV("docker", "exec", CONTAINER, "true"));
}

void measure_docker_exec(void)
{
	if (!docker_start())
		return;
	auto_free char *program = cli_prepare();
	sandbar = program;
	rig_run_locally(ARGV("docker", "run", "--detach", "--network", "none", "--name", CONTAINER,
			     DOCKER_IMAGE, "sleep", "3600"));
	compare(&(struct comparison){.sandbar = sandbar_exec,
				     .baseline = docker_exec,
				     .baseline_name = "docker exec",
				     .warm_up_rounds = 3,
				     .rounds = 150,
				     .goal = 0.1});
	docker_stop();
}

static double sandbar_run(void)
{
	return until_output(ARGV(sandbar, "run", "--", "echo", "first"));
}

static double docker_run(void)
{
	return until_output(
		ARGV("docker", "run", "--rm", "--network", "none", DOCKER_IMAGE, "echo", "first"));
}

void measure_docker_run(void)
{
	if (!docker_start())
		return;
	auto_free char *program = cli_prepare();
	sandbar = program;
	compare(&(struct comparison){.sandbar = sandbar_run,
				     .baseline = docker_run,
				     .baseline_name = "docker run",
				     .warm_up_rounds = 2,
				     .rounds = 50,
				     .goal = 0.1});
	docker_stop();
}
