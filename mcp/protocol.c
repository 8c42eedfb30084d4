#include "mcp/protocol.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MODERN_VERSION "2026-07-28"
#define META(name) "io.modelcontextprotocol/" name
/* The tools change only when the server is upgraded. */
#define CACHE_MS (5 * 60 * 1000)

/* Newest first. */
static const char *const legacy_versions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
					      "2024-11-05"};

static bool same_text(const char *one, const char *other)
{
	return one != NULL && other != NULL && strcmp(one, other) == 0;
}

static bool is_legacy_version(const char *version)
{
	for (size_t i = 0; i < COUNT(legacy_versions); i++)
		if (same_text(version, legacy_versions[i]))
			return true;
	return false;
}

bool revision_has_batches(const char *version)
{
	return version == NULL || same_text(version, "2025-03-26");
}

/* NULL also for a string with a NUL in it, which would otherwise pass for its first part. */
static const char *get_name(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	const char *text = json_string_value(value);
	return text != NULL && strlen(text) == json_string_length(value) ? text : NULL;
}

static bool is_identifier(const json_t *value)
{
	return json_is_string(value) || json_is_integer(value);
}

static json_t *meta_of(const struct message *message)
{
	return json_object_get(message->params, "_meta");
}

static json_t *server_info(const struct toolset *other)
{
	if (other != NULL)
		return json_pack("{s:s, s:s}", "name", other->name, "version", other->version);
	return json_pack("{s:s, s:s}", "name", PACKAGE_NAME, "version", PACKAGE_VERSION);
}

void message_answer(struct message *message, json_t *result)
{
	if (message->modern) {
		json_object_set_new(result, "resultType", json_string("complete"));
		if (json_object_get(result, "_meta") == NULL)
			json_object_set_new(result, "_meta", json_object());
		json_object_set_new(json_object_get(result, "_meta"), META("serverInfo"),
				    server_info(message->toolset));
	}
	message->verdict = MCP_ANSWERED;
	message->reply =
		json_pack("{s:s, s:O, s:o}", "jsonrpc", "2.0", "id", message->id, "result", result);
}

void message_refuse(struct message *message, enum rpc_error code, const char *format, ...)
{
	char text[640];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	message->verdict = MCP_REFUSED;
	message->reply = json_pack("{s:s, s:O?, s:{s:i, s:o}}", "jsonrpc", "2.0", "id", message->id,
				   "error", "code", code, "message", json_from_text(text));
}

/* The request was in order as far as the transport goes, so the error is an ordinary answer. */
static void reject_params(struct message *message, const char *problem)
{
	message_refuse(message, RPC_INVALID_PARAMS, "%s", problem);
	message->verdict = MCP_ANSWERED;
}

static json_t *notification(const char *method, json_t *params)
{
	return json_pack("{s:s, s:s, s:o}", "jsonrpc", "2.0", "method", method, "params", params);
}

json_t *message_progress(const struct message *message, int64_t progress, const char *text)
{
	json_t *token = json_object_get(meta_of(message), "progressToken");
	if (!is_identifier(token))
		return NULL;
	return notification("notifications/progress",
			    json_pack("{s:O, s:I, s:s}", "progressToken", token, "progress",
				      (json_int_t)progress, "message", text));
}

json_t *subscription_result(const struct message *message)
{
	return json_pack("{s:{s:O}}", "_meta", META("subscriptionId"), message->id);
}

/* No list ever changes, so none of what was asked for is honoured. */
json_t *subscription_acknowledgement(const struct message *message)
{
	json_t *params = subscription_result(message);
	json_object_set_new(params, "notifications", json_object());
	return notification("notifications/subscriptions/acknowledged", params);
}

static json_t *cacheable(const struct message *message, json_t *result)
{
	if (message->modern) {
		json_object_set_new(result, "ttlMs", json_integer(CACHE_MS));
		json_object_set_new(result, "cacheScope", json_string("private"));
	}
	return result;
}

static json_t *introduction(const struct mcp_scope *scope)
{
	return json_pack("{s:{s:{}}, s:s*}", "capabilities", "tools", "instructions",
			 scope->toolset == NULL ? tools_instructions() : NULL);
}

static void initialize(struct message *message, const struct mcp_scope *scope)
{
	const char *wanted = get_name(message->params, "protocolVersion");
	if (wanted == NULL) {
		reject_params(message, "params.protocolVersion must be a string");
		return;
	}
	json_t *result = introduction(scope);
	json_object_set_new(result, "protocolVersion",
			    json_string(is_legacy_version(wanted) ? wanted : legacy_versions[0]));
	json_object_set_new(result, "serverInfo", server_info(message->toolset));
	message_answer(message, result);
	message->verdict = MCP_INITIALIZED;
}

static void discover(struct message *message, const struct mcp_scope *scope)
{
	json_t *result = introduction(scope);
	json_object_set_new(result, "supportedVersions", json_pack("[s]", MODERN_VERSION));
	message_answer(message, cacheable(message, result));
}

static void ping(struct message *message, const struct mcp_scope *scope)
{
	message_answer(message, json_object());
}

static void subscribe(struct message *message, const struct mcp_scope *scope)
{
	if (json_is_object(json_object_get(message->params, "notifications")))
		message->action = MESSAGE_LISTEN;
	else
		reject_params(message, "params.notifications must be an object");
}

static void list_tools(struct message *message, const struct mcp_scope *scope)
{
	const json_t *cursor = json_object_get(message->params, "cursor");
	if (cursor != NULL && !json_is_null(cursor)) {
		reject_params(message, "the tools fit on one page, so leave the cursor out");
		return;
	}
	message_answer(message, cacheable(message, json_pack("{s:O}", "tools", tools_list(scope))));
}

static void call_tool(struct message *message, const struct mcp_scope *scope)
{
	const char *name = get_name(message->params, "name");
	const json_t *args = json_object_get(message->params, "arguments");
	if (name == NULL) {
		reject_params(message, "params.name must be a tool's name");
		return;
	}
	message->tool = tool_find(name, scope);
	if (message->tool == NULL) {
		auto_free char *problem =
			mem_printf("there is no tool \"%.128s\" here; see tools/list", name);
		reject_params(message, problem);
	} else if (args != NULL && !json_is_object(args) && !json_is_null(args)) {
		reject_params(message, "params.arguments must be an object");
	} else {
		message->action = MESSAGE_CALL_TOOL;
	}
}

static const struct method {
	const char *name;
	bool legacy;
	bool modern;
	void (*handle)(struct message *message, const struct mcp_scope *scope);
} methods[] = {
	{"initialize", .legacy = true, .handle = initialize},
	{"ping", .legacy = true, .handle = ping},
	{"server/discover", .modern = true, .handle = discover},
	{"subscriptions/listen", .modern = true, .handle = subscribe},
	{"tools/call", .legacy = true, .modern = true, .handle = call_tool},
	{"tools/list", .legacy = true, .modern = true, .handle = list_tools},
};

static void dispatch(struct message *message, const struct mcp_scope *scope)
{
	for (const struct method *method = methods; method < methods + COUNT(methods); method++) {
		if (same_text(method->name, message->method) &&
		    (message->modern ? method->modern : method->legacy)) {
			method->handle(message, scope);
			return;
		}
	}
	message_refuse(message, RPC_METHOD_NOT_FOUND, "there is no method \"%.128s\" %s %s",
		       message->method, message->modern ? "in" : "before", MODERN_VERSION);
	/* A legacy client would take a 404 to mean that its session has ended. */
	message->verdict = message->modern ? MCP_NO_SUCH_METHOD : MCP_ANSWERED;
}

static bool check_header(struct message *message, const char *header, const char *value,
			 const char *expected)
{
	if (same_text(value, expected))
		return true;
	message_refuse(message, RPC_HEADER_MISMATCH,
		       "the %s header must be \"%.128s\", as in the body", header, expected);
	return false;
}

static bool check_modern(struct message *message, const struct mcp_envelope *envelope)
{
	const json_t *meta = meta_of(message);
	const char *version = get_name(meta, META("protocolVersion"));
	if (version == NULL || !json_is_object(json_object_get(meta, META("clientCapabilities")))) {
		message_refuse(message, RPC_INVALID_PARAMS, "params._meta needs %s and %s",
			       META("protocolVersion"), META("clientCapabilities"));
		return false;
	}
	const char *name =
		same_text(message->method, "tools/call") ? get_name(message->params, "name") : NULL;
	if (!check_header(message, "MCP-Protocol-Version", envelope->version, version) ||
	    !check_header(message, "Mcp-Method", envelope->method, message->method) ||
	    (name != NULL && !check_header(message, "Mcp-Name", envelope->name, name)))
		return false;
	if (same_text(version, MODERN_VERSION))
		return true;
	message_refuse(message, RPC_UNSUPPORTED_VERSION,
		       "use version %s, or begin with initialize for an older one", MODERN_VERSION);
	json_object_set_new(
		json_object_get(message->reply, "error"), "data",
		json_pack("{s:[s], s:s}", "supported", MODERN_VERSION, "requested", version));
	return false;
}

static bool check_legacy(struct message *message, const struct mcp_envelope *envelope)
{
	if (envelope->version == NULL || is_legacy_version(envelope->version) ||
	    same_text(message->method, "initialize"))
		return true;
	message_refuse(message, RPC_INVALID_REQUEST,
		       "MCP-Protocol-Version \"%.64s\" is not supported; send the one that "
		       "initialize answered with",
		       envelope->version);
	return false;
}

static bool is_response(const json_t *json)
{
	return json_object_get(json, "method") == NULL &&
	       (json_object_get(json, "result") != NULL || json_object_get(json, "error") != NULL);
}

static const char *find_malformation(const struct message *message, const json_t *json)
{
	if (!same_text(get_name(json, "jsonrpc"), "2.0"))
		return "a message must be an object with \"jsonrpc\": \"2.0\"";
	if (is_response(json))
		return NULL;
	if (message->method == NULL)
		return "method must be a string";
	if (message->id == NULL && json_object_get(json, "id") != NULL)
		return "id must be a string or an integer";
	if (message->params != NULL && !json_is_object(message->params))
		return "params must be an object";
	return NULL;
}

void message_read(struct message *message, json_t *json, const struct mcp_envelope *envelope,
		  bool in_batch)
{
	json_t *id = json_object_get(json, "id");
	*message = (struct message){
		.id = is_identifier(id) ? id : NULL,
		.method = get_name(json, "method"),
		.params = json_object_get(json, "params"),
		.toolset = envelope->scope.toolset,
		.verdict = MCP_ACCEPTED,
	};
	message->modern = same_text(envelope->version, MODERN_VERSION) ||
			  json_object_get(meta_of(message), META("protocolVersion")) != NULL;

	const char *malformation = find_malformation(message, json);
	if (malformation != NULL) {
		message_refuse(message, RPC_INVALID_REQUEST, "%s", malformation);
		return;
	}
	if (!message->modern && !check_legacy(message, envelope))
		return;
	if (message->id == NULL || is_response(json)) {
		if (same_text(message->method, "notifications/cancelled"))
			message->action = MESSAGE_CANCEL;
	} else if (in_batch && (message->modern || same_text(message->method, "initialize"))) {
		message_refuse(message, RPC_INVALID_REQUEST,
			       "send this request alone, not in a batch");
	} else if (!message->modern || check_modern(message, envelope)) {
		dispatch(message, &envelope->scope);
	}
}
