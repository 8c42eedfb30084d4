/* --json and tables, on the commands that other suites check only as text. */
#include "tests/e2e/project/helpers.h"

#include <signal.h>

#define HOSTILE "\x1b]0;title\a\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac"
#define result_of(...) printed_json(sandbar_ok(__VA_ARGS__, "--json"))
#define assert_result(value, expected) assert_text(one_line(value), expected)

static const char *one_line(const json_t *value)
{
	auto_free char *line = json_dumps(value, JSON_COMPACT);
	return text("%s", line);
}

static void assert_harmless(const char *output)
{
	assert_contains(output, "]0;title");
	for (const char *byte = output; *byte != '\0'; byte++)
		require(*byte == '\n' || *byte == '\t' || (*byte >= ' ' && *byte <= '~'), "%s",
			output);
}

E2E(cli_json, project_commands)
{
	start_with_copy("true");
	host("echo more >>dir/c");
	assert_result(result_of("sync", "box"), "{\"sandbox\":\"box\",\"changed\":1}");
	inside("echo more >>a; rm b; touch new");
	const char *changes = "[{\"path\":\"a\",\"change\":\"modified\"},"
			      "{\"path\":\"b\",\"change\":\"deleted\"},"
			      "{\"path\":\"new\",\"change\":\"added\"}]";
	assert_result(result_of("diff", "box"), changes);
	assert_result(result_of("apply", "box"), changes);
	assert_result(result_of("apply", "box"), "[]");
	assert_same_files();

	const char *commit = first_line(inside("git commit -qam second; git rev-parse HEAD"));
	assert_result(result_of("apply", "box", "--branch", "agent"),
		      text("{\"branch\":\"agent\",\"commit\":\"%s\"}", commit));

	const json_t *planned = result_of("setup", "claude", "--dry-run");
	assert_contains(one_line(planned), "{\"path\":\".mcp.json\",\"change\":\"added\"");
	cr_assert_neq(access(".mcp.json", F_OK), 0);
	assert_result(result_of("setup", "claude"), one_line(planned));
	cr_assert_eq(access(".mcp.json", F_OK), 0);
}

E2E(cli_json, process_file_port_and_token_commands)
{
	server_start();
	box_create();
	sandbar_ok("exec", "box", "-d", "--id", "p", "-c", "echo out; echo err >&2; exit 3");
	const json_t *joined =
		printed_json(assert_exit(sandbar("attach", "--json", "box", "p"), 3));
	assert_text(json_get_text(joined, "stdout", ""), "out\n");
	assert_text(json_get_text(result_of("logs", "box", "p"), "stderr", ""), "err\n");
	assert_exit(sandbar("logs", "-f", "--json", "box", "p"), 2);

	host("touch one two");
	assert_result(result_of("cp", "one", "two", "box:"), "{\"sandbox\":\"box\",\"copied\":2}");

	struct program *forward =
		program_start(.argv = SANDBAR("forward", "--json", "box", "0:80"));
	wait_for_output(forward, "]");
	kill(forward->pid, SIGINT);
	const json_t *port = json_array_get(printed_json(program_wait(forward)), 0);
	assert_number(json_get_int(port, "port", 0), 80);
	cr_assert_gt(json_get_int(port, "local_port", 0), 1023);

	const char *id = json_get_text(result_of("token", "create"), "id", "");
	assert_result(result_of("token", "rm", id), text("[\"%s\"]", id));
}

E2E(cli_json, tables_show_fractions)
{
	server_start();
	sandbar_ok("template", "set", "small", "--backend", "bubblewrap", "--limit", "cpus=1.5",
		   "--limit", "pids=50");
	assert_contains(sandbar_ok("template", "ls")->out, "cpus=1.5,pids=50");
}

E2E(cli_json, no_command_passes_on_a_control_character)
{
	start_with_copy("true");
	sandbar_ok("exec", "box", "--id", "p", "-c", "echo '" HOSTILE "' | tee '" HOSTILE "'");
	sandbar_ok("token", "create", HOSTILE);
	const char *const *commands[] = {
		SANDBAR("diff", "box"),
		SANDBAR("diff", "box", "--stat"),
		SANDBAR("diff", "box", "--name-status"),
		SANDBAR("diff", "box", "--json"),
		SANDBAR("apply", "box"),
		SANDBAR("logs", "box", "p", "--json"),
		SANDBAR("attach", "box", "p", "--json"),
		SANDBAR("audit"),
		SANDBAR("audit", "--json"),
		SANDBAR("token"),
		SANDBAR("token", "--json"),
		SANDBAR("cp", text("box:%s/missing", HOSTILE), "."),
	};
	for (size_t i = 0; i < COUNT(commands); i++) {
		struct program *program = program_wait(program_start(.argv = commands[i]));
		assert_harmless(text("%s%s", program->out, program->err));
	}
}
