/* Speaking MCP to the test's server. */
#pragma once

#include "tests/support/e2e.h"

#define MODERN "2026-07-28"
#define META(name) "io.modelcontextprotocol/" name
#define ACCEPT_BOTH "Accept: application/json, text/event-stream"

/* JSON-RPC requests, with the id 1. */
json_t *rpc_request(const char *method, json_t *params);
json_t *tool_request(const char *name, json_t *args);
/* These add to a request, and give it back. */
json_t *with_meta(json_t *request, json_t *meta);
json_t *in_version(json_t *request, const char *version);

/* The text of a tool's result, which must have this isError. */
const char *tool_text(const struct reply *reply, bool is_error);

/* On /mcp, with arguments as for json_pack: tool("shell", "{s:s}", "command", "ls") */
#define tool_reply(name, ...) api("POST", "/mcp", .json = tool_request(name, pack(__VA_ARGS__)))
#define tool(...) tool_text(tool_reply(__VA_ARGS__), false)
#define tool_error(...) tool_text(tool_reply(__VA_ARGS__), true)
#define keyed_tool(key, name, ...)                                                                 \
	tool_text(api("POST", "/mcp", .json = tool_request(name, pack(__VA_ARGS__)),               \
		      .headers = LIST("Idempotency-Key: " key)),                                   \
		  false)
#define shell(command) tool("shell", "{s:s}", "command", command)
/* Starts a process with that name, and does not wait. */
#define start_named(name, command)                                                                 \
	tool("shell", "{s:s, s:s, s:i}", "name", name, "command", command, "wait_ms", 0)

/* Makes the call that a result suggests after `lead`. NULL if there is none. */
const char *follow_suggestion(const char *result, const char *lead);
/* What follows the line that holds `part`. */
const char *after_line(const char *result, const char *part);

#define assert_starts(whole, start) assert_text(text("%.*s", (int)strlen(start), whole), start)
