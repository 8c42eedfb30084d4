#include "clients/cli/mcp/messages.h"

#include "clients/cli/console.h"

#include <unistd.h>

static json_t *identifier(json_t *value)
{
	return json_is_string(value) || json_is_integer(value) ? value : NULL;
}

bool message_is(const json_t *message, const char *method)
{
	return json_text_is(message, "method", method);
}

json_t *message_id(const json_t *message)
{
	return identifier(json_object_get(message, "id"));
}

json_t *message_param(const json_t *message, const char *name)
{
	return json_object_get(json_object_get(message, "params"), name);
}

json_t *message_revision(const json_t *message)
{
	return json_object_get(message_param(message, "_meta"),
			       "io.modelcontextprotocol/protocolVersion");
}

void say(const json_t *message)
{
	auto_buf struct buf line = {0};
	json_append(&line, message);
	buf_append_u8(&line, '\n');
	console_write(STDOUT_FILENO, line.data, line.length);
}

static void say_once(json_t *message)
{
	say(message);
	json_decref(message);
}

static json_t *result_reply(const json_t *request, json_t *result)
{
	if (message_revision(request) != NULL)
		json_object_set_new(result, "resultType", json_string("complete"));
	return json_pack("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", message_id(request), "result",
			 result);
}

static json_t *error_reply(json_t *id, enum rpc_error code, const char *text)
{
	return json_pack("{s:s, s:O?, s:{s:i, s:o}}", "jsonrpc", "2.0", "id", identifier(id),
			 "error", "code", code, "message", json_from_text(text));
}

void say_result(const json_t *request, json_t *result)
{
	say_once(result_reply(request, result));
}

void say_error(json_t *id, enum rpc_error code, const char *text)
{
	say_once(error_reply(id, code, text));
}

static json_t *failure_reply(const json_t *request, const char *text)
{
	if (message_id(request) == NULL || json_object_get(request, "method") == NULL)
		return NULL;
	if (!message_is(request, "tools/call"))
		return error_reply(message_id(request), RPC_INTERNAL_ERROR, text);
	auto_free char *error = mem_printf("Error: %s", text);
	return result_reply(request, json_pack("{s:[{s:s, s:o}], s:b}", "content", "type", "text",
					       "text", json_from_text(error), "isError", true));
}

void say_failure(const json_t *message, const char *text)
{
	auto_json json_t *reply =
		json_is_array(message) ? json_array() : failure_reply(message, text);
	size_t index;
	const json_t *request;
	json_array_foreach (message, index, request)
		json_array_append_new(reply, failure_reply(request, text));
	if (json_is_object(reply) || json_array_size(reply) > 0)
		say(reply);
}

void say_progress(const json_t *request, int64_t progress, const char *text)
{
	json_t *token =
		identifier(json_object_get(message_param(request, "_meta"), "progressToken"));
	if (token != NULL)
		say_once(json_pack("{s:s, s:s, s:{s:O, s:I, s:s}}", "jsonrpc", "2.0", "method",
				   "notifications/progress", "params", "progressToken", token,
				   "progress", (json_int_t)progress, "message", text));
}
