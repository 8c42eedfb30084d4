/* A whole job, through `sandbar mcp` alone. */
#include "tests/e2e/mcp/harness.h"

static const char server_source[] =
	"#include <arpa/inet.h>\n"
	"#include <stdio.h>\n"
	"#include <unistd.h>\n"
	"\n"
	"int main(void)\n"
	"{\n"
	"	struct sockaddr_in at = {AF_INET, htons(8123), {htonl(INADDR_LOOPBACK)}};\n"
	"	int listener = socket(AF_INET, SOCK_STREAM, 0);\n"
	"	if (bind(listener, (void *)&at, sizeof at) || listen(listener, 1))\n"
	"		return 1\n"
	"	fprintf(stderr, \"listening on 8123\\n\");\n"
	"	for (int client; (client = accept(listener, 0, 0)) >= 0; close(client)) {\n"
	"		char name[64];\n"
	"		FILE *file = fopen(\"name.txt\", \"r\");\n"
	"		dprintf(client, \"Helo, %s\", fgets(name, sizeof name, file));\n"
	"		fclose(file);\n"
	"	}\n"
	"}\n";

static void unpack(struct harness *harness)
{
	require(program_run("mkdir", "greeter")->exit_code == 0);
	file_create("greeter/server.c", server_source, strlen(server_source));
	file_create("greeter/Makefile", "server: server.c\n\tgcc -o $@ $<\n", 31);
	file_create("greeter/name.txt", "world\n", 6);
	const char *archive = program_run("sh", "-c", "tar -cz greeter | base64")->out;
	call(harness, "write_file", "{s:s, s:s}", "path", "greeter.b64", "content", archive);
	assert_text(run_in(harness, "base64 -d greeter.b64 | tar -xz && cd greeter && "
				    "ask() { cat </dev/tcp/127.0.0.1/8123; }"),
		    "");
	assert_contains(call(harness, "list_dir", "{s:s}", "path", "greeter"), "\nMakefile\t31\n");
}

static void mend_and_build(struct harness *harness)
{
	assert_contains(call(harness, "glob", "{s:s}", "pattern", "*.c"), "\ngreeter/server.c\n");
	assert_contains(call(harness, "grep", "{s:s}", "pattern", "Helo,"),
			"\ngreeter/server.c:15:");
	call(harness, "edit_file", "{s:s, s:s, s:s}", "path", "greeter/server.c", "old_string",
	     "Helo", "new_string", "Hello");
	const char *broken = call(harness, "shell", "{s:s}", "command", "make");
	assert_starts(broken, "Exit code 2.");
	assert_contains(broken, "server.c:10:");
	assert_contains(call(harness, "read_file", "{s:s, s:i, s:i}", "path", "greeter/server.c",
			     "offset", 10, "limit", 1),
			"\n10\t\t\treturn 1\n");
	call(harness, "edit_file", "{s:s, s:s, s:s}", "path", "greeter/server.c", "old_string",
	     "return 1", "new_string", "return 1;");
	assert_starts(call(harness, "shell", "{s:s}", "command", "make"), "Exit code 0.");
}

static void edit_in_vi(struct harness *harness)
{
	call(harness, "shell", "{s:s, s:s, s:b, s:i}", "name", "vi", "command", "vi name.txt",
	     "tty", true, "wait_ms", 0);
	assert_contains(call(harness, "screen", "{s:s, s:s}", "process", "vi", "until", "^~$"),
			":\nworld\n~\n");
	call(harness, "send_input", "{s:s, s:s, s:s, s:i}", "process", "vi", "text", "cwsandbox",
	     "keys", "Escape", "wait_ms", 0);
	assert_contains(
		call(harness, "screen", "{s:s, s:s}", "process", "vi", "until", "^sandbox$"),
		":\nsandbox\n~\n");
	assert_starts(call(harness, "send_input", "{s:s, s:s, s:i}", "process", "vi", "keys",
			   ": w q Enter", "wait_ms", PATIENCE_MS),
		      "Exit code 0.");
}

E2E(mcp_job, builds_runs_and_changes_a_server)
{
	struct harness *harness = harness_start();
	unpack(harness);
	mend_and_build(harness);
	call(harness, "shell", "{s:s, s:s, s:i}", "name", "server", "command", "./server",
	     "wait_ms", 0);
	assert_contains(call(harness, "read_output", "{s:s, s:s}", "process", "server", "until",
			     "listening"),
			"The pattern matched");
	assert_text(run_in(harness, "ask"), "Hello, world\n");
	edit_in_vi(harness);
	assert_text(run_in(harness, "ask"), "Hello, sandbox\n");
	assert_starts(call(harness, "kill", "{s:s}", "process", "server"), "Exit code 143");
	assert_contains(run_in(harness, "ask"), "Connection refused");
	harness_end(harness);
	assert_exit(program_run(binary_path("sandbar"), "down"), 0);
}
