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

static void run_scenarios(const char *revision, const char *const *scenarios)
{
	server_start("--no-auth"); /* the tool cannot send a token */
	for (; *scenarios != NULL; scenarios++) {
		struct program *run =
			program_run("node", source_path("tests/clients/mcp_conformance.mjs"),
				    "server", "--url", text("%s/mcp", server.url), "--spec-version",
				    revision, "--scenario", *scenarios, "--expected-failures",
				    source_path("tests/clients/mcp_conformance.yml"));
		require(run->exit_code == 0 && strstr(run->out, "Passed: ") != NULL &&
				strstr(run->out, "Passed: 0/") == NULL,
			"%s:\n%s%s", *scenarios, run->out, run->err);
	}
}

E2E(conformance, modern)
{
	run_scenarios("2026-07-28",
		      LIST("server-stateless", "tools-list", "caching", "http-header-validation",
			   "dns-rebinding-protection", "server-sse-multiple-streams"));
}

E2E(conformance, legacy)
{
	run_scenarios("2025-11-25",
		      LIST("server-initialize", "ping", "tools-list", "dns-rebinding-protection"));
}
