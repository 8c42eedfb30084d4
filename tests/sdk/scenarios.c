/* Every SDK passes the same scenarios, where they apply. Each is a function of scenarios.mjs and
 * scenarios.py, which asks for a fault with a line of output and goes on at a line of input. */
#include "tests/e2e/mcp/harness.h"
#include "tests/e2e/mcp/proxy.h"
#include "tests/e2e/tls/certificates.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTAGE_US 300000

enum client {
	NODE,
	BROWSER_BUILD,
	PYTHON,
	ASYNCIO
};

static struct program *start_scenario(enum client client, const char *name)
{
	const char *script = source_path("tests/sdk/scenarios.mjs");
	const char *runner = source_path("tests/sdk/run.py");
	const char *const *commands[] = {
		[NODE] = LIST("node", script, name),
		[BROWSER_BUILD] = LIST("node", "--conditions=browser", script, name, "browser"),
		[PYTHON] = LIST("python3", runner, name, "blocking"),
		[ASYNCIO] = LIST("python3", runner, name, "asyncio"),
	};
	return program_start(.argv = commands[client], .open_input = true);
}

static bool has_ended(const struct program *program)
{
	siginfo_t info = {0};
	waitid(P_PID, (id_t)program->pid, &info, WEXITED | WNOHANG | WNOWAIT);
	return info.si_pid != 0;
}

static void cause(struct program *scenario, const char *fault)
{
	require(proxy_cuts_left() <= 0, "the cuts that it asked for did not all happen");
	bool is_restart = strcmp(fault, "restart") == 0;
	if (strncmp(fault, "cut ", strlen("cut ")) == 0) {
		char *rest;
		long bytes = strtol(fault + strlen("cut "), &rest, 10);
		long times = strtol(rest, &rest, 10);
		proxy_cut(strcmp(rest, " replies") == 0, bytes, times);
	} else if (strcmp(fault, "stall") == 0) {
		proxy_mute();
		proxy_recover();
	} else if (is_restart || strcmp(fault, "kill") == 0) {
		server_kill();
	} else {
		assert_text(fault, "done");
	}
	program_write(scenario, "\n", 1);
	if (is_restart) {
		usleep(OUTAGE_US);
		server_start_again();
	}
}

static void run_scenario(enum client client, const char *name)
{
	struct program *scenario = start_scenario(client, name);
	const char *fault = "";
	for (size_t taken = 0; strcmp(fault, "done") != 0; taken += strlen(fault) + 1) {
		wait_until(strchr(program_output(scenario) + taken, '\n') || has_ended(scenario));
		const char *line = program_output(scenario) + taken;
		require(*line != '\0', "%s", program_errors(scenario));
		fault = text("%.*s", (int)strcspn(line, "\n"), line);
		cause(scenario, fault);
	}
	program_close_input(scenario);
	assert_text(assert_exit(program_wait(scenario), 0)->err, "");
}

static void behind_proxy(void)
{
	server_start();
	harness_use_port(proxy_start());
}

static void on_the_port(void)
{
	server_start();
	harness_use_port(server.port);
}

static void with_small_logs(void)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "64K");
	harness_use_port(server.port);
}

static void on_the_unix_socket(void)
{
	server_start();
}

static void over_tls(void)
{
	tls_server_start();
	unsetenv("NODE_EXTRA_CA_CERTS");
}

#define RUN(suite, client, name, prepare)                                                          \
	E2E(suite, name)                                                                           \
	{                                                                                          \
		prepare();                                                                         \
		run_scenario(client, #name);                                                       \
	}
#define IN_PYTHON(name, prepare)                                                                   \
	RUN(sdk_python, PYTHON, name, prepare)                                                     \
	RUN(sdk_asyncio, ASYNCIO, name, prepare)
#define OUTSIDE_BROWSERS(name, prepare)                                                            \
	RUN(sdk_node, NODE, name, prepare)                                                         \
	IN_PYTHON(name, prepare)
#define EVERYWHERE(name, prepare)                                                                  \
	OUTSIDE_BROWSERS(name, prepare)                                                            \
	RUN(sdk_fetch, BROWSER_BUILD, name, prepare)

EVERYWHERE(covers_the_api, behind_proxy)
EVERYWHERE(works_with_files_and_processes, behind_proxy)
EVERYWHERE(fails_with_typed_errors, on_the_port)
EVERYWHERE(changes_once_when_replies_are_lost, behind_proxy)
EVERYWHERE(transfers_through_cuts, behind_proxy)
EVERYWHERE(replaces_stalled_connections, behind_proxy)
EVERYWHERE(outlasts_a_killed_server, behind_proxy)
EVERYWHERE(reports_gaps, with_small_logs)
OUTSIDE_BROWSERS(leaks_nothing, on_the_unix_socket)
OUTSIDE_BROWSERS(holds_forks, on_the_unix_socket)
OUTSIDE_BROWSERS(verifies_certificates, over_tls)
IN_PYTHON(writes_from_forks_and_copies, on_the_unix_socket)
OUTSIDE_BROWSERS(ends_input_twice, on_the_unix_socket)
OUTSIDE_BROWSERS(renews_what_it_takes_over, on_the_unix_socket)
OUTSIDE_BROWSERS(stays_patient_after_giving_up, on_the_unix_socket)
OUTSIDE_BROWSERS(stops_waiting_for_an_absent_server, behind_proxy)
RUN(sdk_node, NODE, obeys_signals, on_the_port)
RUN(sdk_fetch, BROWSER_BUILD, obeys_signals, on_the_port)
OUTSIDE_BROWSERS(reaches_a_long_socket_path, on_the_unix_socket)
OUTSIDE_BROWSERS(decodes_to_the_end, with_small_logs)
IN_PYTHON(refuses_what_it_cannot_send, on_the_unix_socket)
