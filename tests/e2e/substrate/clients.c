/* Substrate env's API, used by grpcio, Node's HTTP/2 and the MCP SDK. The cases are in the scripts.
 */
#include "tests/e2e/access/helpers.h"

#include <unistd.h>

#define MAX_PROCESSES "12"
#define SCRIPT_DEADLINE_MS 240000

static struct program *start_script(const char *const *argv)
{
	setenv("SANDBAR_URL", server.url, 1);
	setenv("SANDBAR_TOKEN", server.token, 1);
	return program_start(.argv = argv, .deadline_ms = SCRIPT_DEADLINE_MS);
}

/* Debian's grpcio is for Debian's Python. `test` may be NULL, for all of them. */
static struct program *start_python(const char *name, const char *test)
{
	box_create();
	const char *path = source_path(text("tests/e2e/substrate/%s.py", name));
	return start_script(LIST("/usr/bin/python3", "-B", path, test));
}

static void run_python(const char *name, const char *test)
{
	assert_exit(program_wait(start_python(name, test)), 0);
}

static void run_node(const char *path)
{
	assert_exit(program_wait(start_script(LIST("node", source_path(path)))), 0);
}

E2E(substrate, has_the_wire_format_and_the_health_service)
{
	server_start();
	run_python("wire", NULL);
}

E2E(substrate, environments)
{
	server_start();
	run_python("environments", NULL);
}

E2E(substrate, processes)
{
	server_start("--max-processes", MAX_PROCESSES);
	setenv("MAX_PROCESSES", MAX_PROCESSES, 1);
	run_python("processes", NULL);
}

E2E(substrate, files)
{
	server_start();
	run_python("files", NULL);
}

E2E(substrate, every_method_heeds_tokens_tenants_and_rates)
{
	server_start();
	run_python("access", NULL);
}

E2E(substrate, a_backlog_of_100_mb_is_read_in_bounded_memory)
{
	server_start();
	run_python("durability", "Durability.test_backlog");
	require(SANITIZED || server_peak_memory() < 80 * MIB, "%zu", server_peak_memory());
}

E2E(substrate, a_reader_resumes_by_offset_after_the_server_is_killed)
{
	server_start();
	struct program *client = start_python("durability", "Durability.test_resuming");
	wait_until(program_output(client)[0] != '\0' || program_errors(client)[0] != '\0');
	server_kill();
	box_open_gate("gate");
	wait_until(access(box_path("workspace/finished"), F_OK) == 0);
	server_start_again();
	assert_exit(program_wait(client), 0);
}

E2E(substrate, dropped_output_is_an_error_that_says_where_to_go_on)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "256K");
	run_python("durability", "Durability.test_a_gap");
}

E2E(substrate, unread_streams_have_a_bound_in_total)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:i}", "id", "flood", "command", "head -c 2M /dev/zero",
		       "wait_ms", 30000);
	run_node("tests/e2e/substrate/unread.mjs");
	cr_assert(strstr(server_log(), "reply_broken_off") != NULL);
	assert_text(box_output("printf well"), "well");
}

E2E(substrate, bad_framing_gets_a_status)
{
	server_start("--read-timeout", "2s");
	box_create();
	run_node("tests/e2e/substrate/framing.mjs");
	assert_text(box_output("ls cut stalled 2>/dev/null; cat patient"), "late");
	assert_error(api("POST", "/grpc.health.v1.Health/Check",
			 .headers = LIST("Content-Type: application/grpc")),
		     400, "invalid_request", "HTTP/2");
}

E2E(substrate, the_mcp_endpoint_has_its_three_tools)
{
	server_start();
	box_create();
	sandbox_create("team..box");
	setenv("VIEWER_TOKEN", issue("default", "viewer", NULL).text, 1);
	setenv("OTHER_TENANT_TOKEN", issue("other", "admin", NULL).text, 1);
	setenv("OTHER_SANDBOX_TOKEN", issue("default", "user", "team..box").text, 1);
	run_node("tests/clients/substrate_mcp.mjs");
}
