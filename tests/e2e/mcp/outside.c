/* The official MCP SDKs and conformance scenarios. */
#include "tests/support/e2e.h"

#define LEGACY "2025-03-26 2025-06-18 2025-11-25"
#define NEGOTIATED_AND_PINNED " 2026-07-28 2026-07-28"

static const char *run_sdk(const char *kind, const char *medium)
{
	server_start();
	const char *target =
		strcmp(medium, "stdio") == 0 ? binary_path("sandbar") : text("%s/mcp", server.url);
	struct program *client = program_run("node", source_path("tests/clients/mcp_sdk.mjs"), kind,
					     medium, target, server.token);
	return assert_exit(client, 0)->out;
}

E2E(mcp_sdk, version_1_over_http)
{
	assert_text(run_sdk("v1", "http"), LEGACY "\n");
}

E2E(mcp_sdk, version_1_over_stdio)
{
	assert_text(run_sdk("v1", "stdio"), "2024-11-05 " LEGACY "\n");
}

E2E(mcp_sdk, version_2_over_http)
{
	assert_text(run_sdk("v2", "http"), LEGACY NEGOTIATED_AND_PINNED "\n");
}

E2E(mcp_sdk, version_2_over_stdio)
{
	assert_text(run_sdk("v2", "stdio"), "2024-11-05 " LEGACY NEGOTIATED_AND_PINNED "\n");
}

#define SCENARIOS                                                                                  \
	"2026-07-28/server-stateless", "2026-07-28/tools-list", "2026-07-28/caching",              \
		"2026-07-28/http-header-validation", "2026-07-28/dns-rebinding-protection",        \
		"2026-07-28/server-sse-multiple-streams", "2025-11-25/server-initialize",          \
		"2025-11-25/ping", "2025-11-25/tools-list", "2025-11-25/dns-rebinding-protection"

E2E(conformance, modern_and_legacy)
{
	server_start("--no-auth"); /* the tool cannot send a token */
	struct program *run = program_run("node", source_path("tests/clients/mcp_conformance.mjs"),
					  text("%s/mcp", server.url), SCENARIOS);
	/* A scenario that is skipped, or checks nothing, also exits with 0. */
	size_t passed = 0;
	for (const char *at = run->out; (at = strstr(at, "Passed: ")) != NULL; at++)
		passed += at[strlen("Passed: ")] != '0';
	require(run->exit_code == 0 && passed == COUNT(((const char *[]){SCENARIOS})), "%s%s",
		run->out, run->err);
}
