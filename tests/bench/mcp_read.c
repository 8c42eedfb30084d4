/* Reading a small file over MCP, beside the reference filesystem server. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/programs.h"
#include "tests/bench/rig.h"
#include "tests/support/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REFERENCE "tests/bench/peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
#define LINES 64 /* of 64 bytes */
#define LINE "\tcall_number_%02d(context, \"any text that a source file has\", 0);"
#define READ_BYTES (64 * KIB)
#define INITIALIZE                                                                                 \
	"{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\",\"params\":{\"protocolVersion\":" \
	"\"2025-06-18\",\"capabilities\":{},\"clientInfo\":{\"name\":\"bench\",\"version\":\"1\"}}}"
#define INITIALIZED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}"
#define CALL                                                                                       \
	"{\"jsonrpc\":\"2.0\",\"id\":%zu,\"method\":\"tools/call\",\"params\":{\"name\":\"%s\","   \
	"\"arguments\":{\"path\":\"%s\"}}}"

static struct piped relay;
static struct piped reference;
static const char *path_on_host;

static void send_line(const struct piped *server, const char *message)
{
	auto_free char *line = mem_printf("%s\n", message);
	if (fd_write_all(server->input, line, strlen(line)) < 0)
		die("an MCP server takes no more: %s", piped_errors());
}

/* Like rig_call's, the reply is parsed, and valid until the next call. */
static json_t *ask(const struct piped *server, const char *request)
{
	static json_t *reply;
	send_line(server, request);
	auto_buf struct buf line = {0};
	do {
		ssize_t got = read(server->output, buf_reserve(&line, READ_BYTES), READ_BYTES);
		if (got <= 0)
			die("an MCP server ended: %s", piped_errors());
		line.length += (size_t)got;
	} while (line.data[line.length - 1] != '\n');
	json_decref(reply);
	reply = json_loads(buf_text(&line), JSON_ALLOW_NUL, NULL);
	return reply;
}

static struct piped start_server(const char *const *argv)
{
	struct piped server = piped_start(argv, true);
	ask(&server, INITIALIZE);
	send_line(&server, INITIALIZED);
	return server;
}

/* `server` is NULL for Sandbar's HTTP endpoint. */
static double read_file(const struct piped *server, const char *tool, const char *path)
{
	static size_t id;
	auto_free char *request = mem_printf(CALL, ++id, tool, path);
	double start = now();
	json_t *reply = server != NULL ? ask(server, request) : rig_call("POST", BOX "/mcp", request);
	double seconds = now() - start;
	const json_t *content = json_object_get(json_object_get(reply, "result"), "content");
	const char *text = json_get_text(json_array_get(content, 0), "text", "");
	auto_free char *last_line = mem_printf(LINE, LINES - 1);
	if (strlen(text) < 4 * KIB || strstr(text, last_line) == NULL)
		die("%s did not give the file: %s", tool, json_dumps(reply, 0));
	return seconds;
}

static double over_http(void)
{
	return read_file(NULL, "read_file", "/workspace/file.c");
}

static double over_stdio(void)
{
	return read_file(&relay, "read_file", "/workspace/file.c");
}

/* Its read_file is a deprecated name for this. */
static double from_reference(void)
{
	return read_file(&reference, "read_text_file", path_on_host);
}

static void create_file(const char *path)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	for (int line = 0; line < LINES; line++)
		if (dprintf(fd, LINE "\n", line) != 4 * KIB / LINES)
			die("cannot write %s", path);
}

static void compare_with_reference(const char *title, double (*sandbar)(void))
{
	printf("  %s:\n", title);
	/* Node compiles what is hot, so it gets long enough to. */
	compare(&(struct comparison){.sandbar = sandbar,
				     .baseline = from_reference,
				     .baseline_name = "reference server",
				     .warm_up_rounds = scaled(3000),
				     .rounds = 3000,
				     .goal = 0.5});
}

void measure_read_file(void)
{
	auto_free char *script = path_of_source(REFERENCE);
	if (access(script, R_OK) < 0) {
		puts("  skipped: the reference server is missing; scripts/bench peers installs it");
		return;
	}
	auto_free char *sandbar = cli_prepare();
	auto_free char *path = mem_printf("%s/file.c", rig.workspace);
	create_file(path);
	path_on_host = path;
	reference = start_server(ARGV("node", script, rig.workspace));
	relay = start_server(ARGV(sandbar, "mcp", "--sandbox", "box"));
	compare_with_reference("Sandbar over HTTP", over_http);
	compare_with_reference("Sandbar on stdio, through `sandbar mcp`", over_stdio);
	piped_finish(&relay);
	piped_finish(&reference);
}
