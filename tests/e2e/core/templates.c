/* Templates, on the default backend. tests/engines has the others. */
#include "tests/support/cli.h"

E2E(templates, give_defaults_that_a_sandbox_keeps)
{
	server_start();
	assert_contains(sandbar_ok("template")->out, "default  bubblewrap");
	sandbar_ok("template", "set", "web", "--backend", "bubblewrap", "-e", "A=template", "-e",
		   "B=template", "--allow", "example.com");
	sandbar_ok("create", "box", "--template", "web", "-e", "B=own");
	assert_text(box_output("echo $A $B"), "template own\n");
	assert_text(text_of(api_get(BOX), "egress.allow.0"), "example.com");

	const char *shown = sandbar_ok("template", "show", "web")->out;
	file_create("web.json", shown, strlen(shown));
	sandbar_ok("template", "set", "default", "-f", "web.json", "-e", "A=changed");
	sandbar_ok("template", "rm", "web");
	server_crash_and_restart();
	assert_text(sandbar_ok("run", "-c", "echo $A $B")->out, "changed template\n");
	assert_text(box_output("echo $A"), "template\n");
	sandbar_ok("create", "box", "--template", "web", "-e", "B=own");

	sandbar_ok("template", "rm", "default");
	assert_text(sandbar_ok("run", "-c", "echo $A")->out, "\n");
	assert_contains(assert_exit(sandbar("create", "--template", "web"), 1)->err,
			"no template \"web\"");
}

E2E(templates, are_checked_when_they_are_set)
{
	server_start();
	assert_error(api("PUT", "/v1/templates/t", .json = pack("{s:s}", "backend", "cloud")), 400,
		     "invalid_request", "no backend");
	assert_error(api("PUT", "/v1/templates/t",
			 .json = pack("{s:s, s:{s:i}}", "backend", "bubblewrap", "options",
				      "colour", 1)),
		     400, "invalid_request", "unknown option \"colour\"");
	assert_error(api_post("/v1/sandboxes", "{s:s}", "backend", "ssh"), 400, "invalid_request",
		     "unknown field");
	assert_contains(assert_exit(sandbar("template", "set", "t"), 1)->err,
			"backend is required");
	assert_contains(assert_exit(sandbar("create", "--limit", "memory=1"), 1)->err, "memory_mb");
	assert_status(api_get("/v1/templates/t"), 404);
	assert_status(api_delete("/v1/templates/t"), 404);
}
