/* How long a caller waits. */
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#define WAITED_TRUE "{\"argv\": [\"true\"], \"wait_ms\": 60000}"
#define FRESH "/v1/sandboxes/fresh"
#define POOL "/v1/templates/pool"
#define POOL_SIZE 4
#define PAUSE_US 10000

/* A sandbox's, so that a baseline does not depend on the PATH and locale of whoever runs it. */
static const char *const like_environment[] = {
	"PATH=/home/user/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
	"LANG=C.UTF-8", "HOME=/home/user", "SHELL=/bin/bash", NULL};

static double time_locally(const char *const *argv)
{
	double start = now();
	rig_run_locally_in(like_environment, argv);
	return now() - start;
}

static double true_in_sandbox(void)
{
	double start = now();
	rig_run(BOX "/processes", WAITED_TRUE);
	return now() - start;
}

static double true_locally(void)
{
	return time_locally((const char *const[]){"true", NULL});
}

void measure_command(void)
{
	compare(&(struct comparison){.sandbar = true_in_sandbox,
				     .baseline = true_locally,
				     .baseline_name = "local spawn",
				     .warm_up_rounds = 100,
				     .rounds = 2000,
				     .goal = 2});
}

static double true_in_session(void)
{
	double start = now();
	rig_run(BOX "/processes",
		"{\"command\": \"true\", \"session\": \"s\", \"wait_ms\": 60000}");
	return now() - start;
}

static double bash_locally(void)
{
	return time_locally((const char *const[]){"bash", "--norc", "-c", "true", NULL});
}

void measure_session(void)
{
	compare(&(struct comparison){.sandbar = true_in_session,
				     .baseline = bash_locally,
				     .baseline_name = "bash -c true",
				     .warm_up_rounds = 100,
				     .rounds = 1000,
				     .goal = 2.5});
}

static double true_over_mcp(void)
{
	double start = now();
	const json_t *reply = rig_call(
		"POST", BOX "/mcp",
		"{\"jsonrpc\": \"2.0\", \"id\": 1, \"method\": \"tools/call\", \"params\": "
		"{\"name\": \"shell\", \"arguments\": {\"command\": \"true\", \"session\": "
		"\"s\"}}}");
	double seconds = now() - start;
	const json_t *content = json_object_get(json_object_get(reply, "result"), "content");
	const char *text = json_get_text(json_array_get(content, 0), "text", "");
	if (strstr(text, "Exit code 0.") != text)
		die("the shell tool said: %s", text);
	return seconds;
}

void measure_mcp(void)
{
	compare(&(struct comparison){.sandbar = true_over_mcp,
				     .baseline = bash_locally,
				     .baseline_name = "bash -c true",
				     .warm_up_rounds = 100,
				     .rounds = 1000,
				     .goal = 2.2});
}

static double create_and_run(void)
{
	double start = now();
	rig_call("POST", "/v1/sandboxes", "{\"id\": \"fresh\"}");
	rig_run(FRESH "/processes", WAITED_TRUE);
	double seconds = now() - start;
	rig_call("DELETE", FRESH, NULL);
	return seconds;
}

static double bare_bubblewrap(void)
{
	static const char *const system[] = {"/usr",   "/bin",   "/sbin",  "/lib",
					     "/lib32", "/lib64", "/libx32"};
	const char *argv[64] = {"bwrap",      "--unshare-all", "--unshare-user",
				"--as-pid-1", "--new-session", "--proc",
				"/proc",      "--dev",         "/dev"};
	size_t count = 0;
	while (argv[count] != NULL)
		count++;
	char targets[COUNT(system)][PATH_MAX] = {0};
	for (size_t i = 0; i < COUNT(system); i++) {
		bool is_link = readlink(system[i], targets[i], PATH_MAX - 1) > 0;
		argv[count++] = is_link ? "--symlink" : "--ro-bind-try";
		argv[count++] = is_link ? targets[i] : system[i];
		argv[count++] = system[i];
	}
	argv[count] = "/bin/true";
	return time_locally(argv);
}

void measure_create(void)
{
	compare(&(struct comparison){.sandbar = create_and_run,
				     .baseline = bare_bubblewrap,
				     .baseline_name = "bare bubblewrap",
				     .warm_up_rounds = 10,
				     .rounds = 200,
				     .goal = 1.5});
}

static double wake_and_run(void)
{
	rig_call("POST", BOX "/suspend", "{\"mode\": \"disk\"}");
	return true_in_sandbox();
}

void measure_wake(void)
{
	compare(&(struct comparison){.sandbar = wake_and_run,
				     .baseline = bare_bubblewrap,
				     .baseline_name = "bare bubblewrap",
				     .warm_up_rounds = 10,
				     .rounds = 200,
				     .goal = 2});
}

/* So that each create is a claim, and no refill runs beside either side. */
static void await_full_pool(void)
{
	for (double start = now();; usleep(PAUSE_US)) {
		const json_t *status = json_object_get(rig_call("GET", POOL, NULL), "status");
		if (json_get_int(status, "warm_ready", 0) == POOL_SIZE)
			return;
		if (now() - start > 60)
			die("the pool does not fill: %s", json_get_text(status, "warm_error", ""));
	}
}

static double claim_and_run(void)
{
	double start = now();
	rig_call("POST", "/v1/sandboxes", "{\"id\": \"fresh\", \"template\": \"pool\"}");
	rig_run(FRESH "/processes", WAITED_TRUE);
	double seconds = now() - start;
	rig_call("DELETE", FRESH, NULL);
	await_full_pool();
	usleep(PAUSE_US);
	return seconds;
}

/* Each side follows the same pause, since a machine that was idle is slower. */
static double true_and_pause(void)
{
	double seconds = true_in_sandbox();
	usleep(PAUSE_US);
	return seconds;
}

void measure_warm(void)
{
	auto_free char *pool = mem_printf("{\"backend\": \"bubblewrap\", \"warm\": %d}", POOL_SIZE);
	rig_call("PUT", POOL, pool);
	await_full_pool();
	compare(&(struct comparison){.sandbar = claim_and_run,
				     .baseline = true_and_pause,
				     .baseline_name = "a plain command",
				     .warm_up_rounds = 10,
				     .rounds = 200,
				     .goal_extra_s = 3e-3});
}
