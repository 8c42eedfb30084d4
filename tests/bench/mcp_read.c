/* Reading a small file over MCP, beside the reference filesystem server. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/programs.h"
#include "tests/bench/rig.h"
#include "tests/bench/wire.h"
#include "tests/support/paths.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REFERENCE                                                                                  \
	"tests/bench/peers/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"
#define LINES 64 /* of 64 bytes */
#define LINE "\tcall_number_%02d(context, \"any text that a source file has\", 0);"
#define READ_BYTES (64 * KIB)
#define INITIALIZE                                                                                 \
	"{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"initialize\",\"params\":{\"protocolVersion\":" \
	"\"2025-06-18\",\"capabilities\":{},\"clientInfo\":{\"name\":\"bench\",\"version\":\"1\"}" \
	"}}"
#define INITIALIZED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}"
#define CALL                                                                                       \
	"{\"jsonrpc\":\"2.0\",\"id\":%zu,\"method\":\"tools/call\",\"params\":{\"name\":\"%s\","   \
	"\"arguments\":{\"path\":\"%s\"}}}"
#define POST                                                                                       \
	"POST " BOX "/mcp HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n"             \
	"Accept: application/json, text/event-stream\r\nContent-Type: application/json\r\n"        \
	"Content-Length: %zu\r\n\r\n%s"

static struct wire http;
static struct piped relay;
static struct piped reference;
static const char *path_on_host;

static void send_line(const struct piped *server, const char *message)
{
	auto_free char *line = mem_printf("%s\n", message);
	if (fd_write_all(server->input, line, strlen(line)) < 0)
		die("an MCP server takes no more: %s", piped_errors());
}

static json_t *ask_on_stdio(const struct piped *server, const char *request)
{
	send_line(server, request);
	auto_buf struct buf line = {0};
	do {
		ssize_t got = read(server->output, buf_reserve(&line, READ_BYTES), READ_BYTES);
		if (got <= 0)
			die("an MCP server ended: %s", piped_errors());
		line.length += (size_t)got;
	} while (line.data[line.length - 1] != '\n');
	return json_loads(buf_text(&line), 0, NULL);
}

/* As bare as the other, so not through libcurl. */
static json_t *ask_over_http(const char *request)
{
	auto_free char *post = mem_printf(POST, rig.token, strlen(request), request);
	if (fd_write_all(http.fd, post, strlen(post)) < 0)
		die("the server takes no more");
	const char *end;
	while ((end = strstr(buf_text(&http.input), "\r\n\r\n")) == NULL)
		wire_fill(&http);
	const char *header = strstr(buf_text(&http.input), "Content-Length:");
	if (header == NULL)
		die("the reply has no length: %s", buf_text(&http.input));
	size_t length = strtoul(strchr(header, ':') + 1, NULL, 10);
	buf_consume(&http.input, (size_t)(end - buf_text(&http.input)) + strlen("\r\n\r\n"));
	while (http.input.length < length)
		wire_fill(&http);
	json_t *reply = json_loads(buf_text(&http.input), 0, NULL);
	buf_consume(&http.input, length);
	return reply;
}

static struct piped start_server(const char *const *argv)
{
	struct piped server = piped_start(argv, true);
	json_decref(ask_on_stdio(&server, INITIALIZE));
	send_line(&server, INITIALIZED);
	return server;
}

/* `server` is NULL for Sandbar's HTTP endpoint. */
static double read_file(const struct piped *server, const char *tool, const char *path)
{
	static size_t id;
	auto_free char *request = mem_printf(CALL, ++id, tool, path);
	double start = now();
	auto_json json_t *reply =
		server != NULL ? ask_on_stdio(server, request) : ask_over_http(request);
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
	http = wire_connect(rig.port);
	compare_with_reference("Sandbar over HTTP", over_http);
	wire_close(&http);
	compare_with_reference("Sandbar on stdio, through `sandbar mcp`", over_stdio);
	piped_finish(&relay);
	piped_finish(&reference);
}
