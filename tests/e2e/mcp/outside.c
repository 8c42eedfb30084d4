/* The official MCP SDKs and conformance scenarios. */
#include "tests/support/e2e.h"

static void run_sdk(const char *kind, const char *revision)
{
	server_start();
	struct program *client = program_run("node", source_path("tests/clients/mcp_sdk.mjs"), kind,
					     text("%s/mcp", server.url), server.token);
	assert_text(assert_exit(client, 0)->out, text("%s\n", revision));
}

E2E(mcp_sdk, version_1)
{
	run_sdk("v1", "2025-11-25");
}

E2E(mcp_sdk, version_2_by_default)
{
	run_sdk("v2-legacy", "2025-11-25");
}

E2E(mcp_sdk, version_2_negotiating)
{
	run_sdk("v2-auto", "2026-07-28");
}

E2E(mcp_sdk, version_2_pinned)
{
	run_sdk("v2-modern", "2026-07-28");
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
