/* Playing a harness that has started `sandbar mcp`. */
#pragma once

#include "tests/e2e/mcp/client.h"

struct harness {
	struct program *relay;
	json_t *received; /* every message so far; a line that is not one fails the test */
	size_t bytes_read;
	int last_id;
};

/* harness_start() or harness_start("--sandbox", "box") */
#define harness_start(...) harness_start_with(LIST(binary_path("sandbar"), "mcp", ##__VA_ARGS__))
struct harness *harness_start_with(const char *const *argv);
/* Closes its input. It must exit with 0, having written nothing to standard error. */
void harness_end(struct harness *harness);
/* Points later harnesses at a port, with the test server's token. */
void harness_use_port(int port);

void harness_write(struct harness *harness, const char *content);
/* Sends a request under a new id, which it returns. */
int harness_send(struct harness *harness, json_t *request);
void harness_cancel(struct harness *harness, int id);
/* The latest message with this value at `path`, or NULL. With no path: the latest batch. */
struct reply *harness_find(struct harness *harness, const char *path, const json_t *value);
/* Waits for the reply to a request. A second one fails the test. */
struct reply *harness_await(struct harness *harness, int id);
#define harness_ask(harness, request) harness_await(harness, harness_send(harness, request))

/* Tool calls, with arguments as for json_pack. */
#define call_begin(harness, name, ...) harness_send(harness, tool_request(name, pack(__VA_ARGS__)))
#define call_result(harness, id) tool_text(harness_await(harness, id), false)
#define call(harness, ...) call_result(harness, call_begin(harness, __VA_ARGS__))
#define call_error(harness, ...)                                                                   \
	tool_text(harness_await(harness, call_begin(harness, __VA_ARGS__)), true)
/* What a command printed. */
#define run_in(harness, command)                                                                   \
	after_line(call(harness, "shell", "{s:s}", "command", command), "utput")
