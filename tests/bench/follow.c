/* A build's output reaching a client, beside OpenSSH, which stores nothing. */
#include "base/fd.h"
#include "base/spawn.h"
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/openssh.h"
#include "tests/bench/rig.h"
#include "tests/bench/source.h"
#include "tests/support/paths.h"

#include <sys/wait.h>
#include <unistd.h>

#define ROUND_BYTES source_scaled(1024 * MIB)

static char *script;
static char *ssh_config;

/* The clock starts when the script says that it is ready, so no login or start counts. */
static double receive_through(const char *const *argv, const char *const *env)
{
	int their_input, their_output;
	auto_fd int input = -1;
	auto_fd int output = -1;
	if (fd_pipe(&their_input, &input) < 0 || fd_pipe(&output, &their_output) < 0)
		die("cannot make a pipe");
	struct error err;
	pid_t client = spawn(&(struct spawn){.argv = argv,
					     .env = env,
					     .fds = (int[]){their_input, their_output, 2},
					     .fd_count = 3},
			     &err);
	close(their_input);
	close(their_output);
	static uint8_t bytes[64 * KIB];
	if (client < 0 || read(output, bytes, 1) != 1)
		die("%s did not start", argv[0]);

	settle_disk();
	double start = now();
	fd_close(&input);
	size_t total = 0;
	for (ssize_t got; (got = read(output, bytes, sizeof bytes)) > 0; total += (size_t)got)
		if (!source_matches(total, bytes, (size_t)got))
			die("%s gave wrong bytes after offset %zu", argv[0], total);
	double seconds = now() - start;
	int status;
	if (waitpid(client, &status, 0) != client || status != 0 || total != ROUND_BYTES)
		die("%s failed after %zu bytes", argv[0], total);
	return seconds;
}

static double through_sandbar(void)
{
	auto_free char *program = path_of_binary("sandbar");
	auto_free char *url = mem_printf("SANDBAR_URL=http://127.0.0.1:%d", rig.port);
	auto_free char *token = mem_printf("SANDBAR_TOKEN=%s", rig.token);
	return receive_through(
		(const char *const[]){program, "exec", "box", "-i", "-c", script, NULL},
		(const char *const[]){url, token, NULL});
}

static double through_openssh(void)
{
	return receive_through((const char *const[]){"ssh", "-F", ssh_config, "box", script, NULL},
			       NULL);
}

void measure_follow(void)
{
	source_prepare_log();
	auto_free char *command = source_command(ROUND_BYTES);
	script = mem_printf("printf .; read line; %s", command);
	ssh_config = openssh_start();
	compare(&(struct comparison){.sandbar = through_sandbar,
				     .baseline = through_openssh,
				     .baseline_name = "OpenSSH",
				     .rounds = 5,
				     .bytes = ROUND_BYTES,
				     .goal = 0.7});
	free(ssh_config);
	free(script);
}
