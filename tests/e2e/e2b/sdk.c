/* The official E2B SDK, driven by the scripts in tests/clients/e2b. */
#include "tests/support/e2e.h"

#include <string.h>

#define SCRIPT_MS 240000

static struct program *start_script(const char *name)
{
	return program_start(.argv = LIST("node", source_path(text("tests/clients/e2b/%s", name))),
			     .env = LIST(text("SANDBAR_URL=%s", server.url),
					 text("SANDBAR_TOKEN=%s", server.token)),
			     .open_input = true, .deadline_ms = SCRIPT_MS);
}

static void run_script(const char *name)
{
	assert_exit(program_wait(start_script(name)), 0);
}

E2E(e2b, sandboxes)
{
	server_start();
	run_script("sandboxes.mjs");
}

E2E(e2b, commands_and_terminals)
{
	server_start("--read-timeout", "1s");
	run_script("commands.mjs");
}

E2E(e2b, files)
{
	server_start();
	run_script("files.mjs");
}

E2E(e2b, transfers_take_bounded_memory)
{
	server_start();
	size_t before = server_peak_memory();
	run_script("large.mjs");
	cr_assert(SANITIZED || server_peak_memory() < before + 32 * MIB, "%zu MiB at the peak",
		  server_peak_memory() / MIB);
}

E2E(e2b, other_apis_crashes_and_reboots)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "64K");
	struct program *script = start_script("durability.mjs");
	wait_until(strstr(program_output(script), "crash") != NULL ||
		   strstr(program_errors(script), "Error") != NULL);
	server_crash_and_restart();
	program_write(script, "\n", 1);
	assert_exit(program_wait(script), 0);
}

E2E(e2b, every_route_checks_its_caller)
{
	server_start();
	run_script("access.mjs");
}
