#include "tests/e2e/mcp/client.h"

json_t *rpc_request(const char *method, json_t *params)
{
	return pack("{s:s, s:i, s:s, s:O*}", "jsonrpc", "2.0", "id", 1, "method", method, "params",
		    params);
}

json_t *tool_request(const char *name, json_t *args)
{
	return rpc_request("tools/call", pack("{s:s, s:O}", "name", name, "arguments", args));
}

json_t *with_meta(json_t *request, json_t *meta)
{
	if (json_object_get(request, "params") == NULL)
		json_object_set_new(request, "params", json_object());
	json_object_set(json_object_get(request, "params"), "_meta", meta);
	return request;
}

json_t *in_version(json_t *request, const char *version)
{
	return with_meta(request, pack("{s:s, s:{}}", META("protocolVersion"), version,
				       META("clientCapabilities")));
}

const char *tool_text(const struct reply *reply, bool is_error)
{
	require(reply->status == 200 && json_of(reply, "result") != NULL, "%s", reply->text);
	const char *result = text_of(reply, "result.content.0.text");
	require(bool_of(reply, "result.isError") == is_error, "%s", result);
	return result;
}

const char *follow_suggestion(const char *result, const char *lead)
{
	const char *call = strstr(result, lead);
	if (call == NULL)
		return NULL;
	call += strlen(lead);
	int name_length = (int)strcspn(call, " ");
	json_t *args = scratch_json(json_loads(call + name_length, JSON_DISABLE_EOF_CHECK, NULL));
	require(args != NULL, "%s", call);
	return tool(text("%.*s", name_length, call), "O", args);
}

const char *after_line(const char *result, const char *part)
{
	assert_contains(result, part);
	const char *end = strchrnul(strstr(result, part), '\n');
	return *end == '\0' ? end : end + 1;
}
