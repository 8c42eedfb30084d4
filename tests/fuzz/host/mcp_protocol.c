/* MCP's messages, as far as a tool's first step. Each request has one outcome, under its own id,
 * and a client that is bound to a sandbox reaches no other. */
#include "mcp/protocol.h"
#include "mcp/tools/handlers.h"
#include "tests/fuzz/fuzz.h"

#define BOUND "bound"

static struct job current;
static job_fn *first_step;
static unsigned endings;

struct job *job_start(json_t *args, const struct mcp_scope *scope, job_fn *first, job_done_fn *done,
		      void *context)
{
	current = (struct job){.args = args, .sandbox = scope->sandbox};
	first_step = first;
	endings = 0;
	return &current;
}

/* The sandbox is missing wherever that is allowed for. */
void job_call(struct job *job, const struct step *step)
{
	json_decref(step->args);
	job->error = step->tolerated;
	step->then(job);
}

void job_fail(struct job *job, const char *format, ...)
{
	endings++;
}

static void run_tool(struct job *job)
{
	const json_t *schema = json_object_get(job->declaration, "inputSchema");
	const char *name;
	json_t *value;
	json_object_foreach (job->args, name, value)
		CHECK(!json_is_null(value) &&
		      json_object_get(json_object_get(schema, "properties"), name) != NULL);
	size_t index;
	json_array_foreach (json_object_get(schema, "required"), index, value)
		CHECK(json_object_get(job->args, json_string_value(value)) != NULL);
	CHECK(!job->in_one_sandbox ||
	      (strcmp(job->sandbox, BOUND) == 0 && !job->tool->manages_sandboxes));
	CHECK(!text_starts_with(json_get_text(job->args, "path", ""), "~/"));
	endings++;
}

/* clang-format off */
#define TOOL(name) void tool_##name(struct job *job) { run_tool(job); }
TOOL(shell) TOOL(read_output) TOOL(send_input) TOOL(screen) TOOL(kill) TOOL(list_processes)
TOOL(read_file) TOOL(write_file) TOOL(edit_file) TOOL(list_dir) TOOL(glob) TOOL(grep)
TOOL(checkpoint) TOOL(rollback) TOOL(list_sandboxes) TOOL(create_sandbox) TOOL(delete_sandbox)
bool job_has_argument(const struct job *job, const char *name) { return false; }
bool sandbox_has_expired(const json_t *sandbox) { return false; }
void job_fail_expired(struct job *job) {}
/* clang-format on */

static void call_tool(struct message *message, const struct mcp_envelope *envelope)
{
	const json_t *name = json_object_get(message->params, "name");
	CHECK(json_string_length(name) == strlen(message->tool->name));
	/* A proxy may have decided by the headers. */
	CHECK(!message->modern || (strcmp(envelope->method, "tools/call") == 0 &&
				   strcmp(envelope->name, message->tool->name) == 0));
	struct job *job = tool_start(message->tool, json_object_get(message->params, "arguments"),
				     &envelope->scope, NULL, NULL);
	first_step(job);
	CHECK(endings == 1);
	json_decref(job->args);
	json_decref(message_progress(message, 1, ""));
	message_answer(message, json_object());
}

static void check_reply(const struct message *message, const json_t *request)
{
	const json_t *id = json_object_get(request, "id");
	const json_t *reply = message->reply;
	const json_t *error = json_object_get(reply, "error");
	if (reply == NULL) {
		CHECK(message->verdict == MCP_ACCEPTED);
		CHECK(id == NULL || json_object_get(request, "method") == NULL);
		return;
	}
	CHECK(json_text_is(reply, "jsonrpc", "2.0") && json_object_size(reply) == 3);
	CHECK(json_equal(json_object_get(reply, "id"),
			 json_is_string(id) || json_is_integer(id) ? id : json_null()));
	if (error == NULL)
		CHECK(id != NULL && json_is_object(json_object_get(reply, "result")));
	else
		CHECK(json_get_int(error, "code", 0) < 0 && json_get_text(error, "message", NULL));
}

static const char *unless_empty(const char *text)
{
	return text[0] != '\0' ? text : NULL;
}

/* A byte for the scope and for a batch; lines for the three headers; and the message. */
static void run(struct input input)
{
	uint8_t choices = take_byte(&input);
	auto_free char *version = take_text(&input);
	auto_free char *method = take_text(&input);
	auto_free char *name = take_text(&input);
	struct error err;
	auto_json json_t *request = json_parse(input.data, input.length, JSON_DEPTH_DEFAULT, &err);
	if (request == NULL)
		return;
	struct mcp_envelope envelope = {.scope.sandbox = choices & 1 ? BOUND : NULL,
					.version = unless_empty(version),
					.method = unless_empty(method),
					.name = unless_empty(name)};
	struct message message;
	message_read(&message, request, &envelope, choices & 2);
	CHECK(message.action == MESSAGE_SETTLED || message.reply == NULL);
	if (message.action == MESSAGE_CALL_TOOL)
		call_tool(&message, &envelope);
	if (message.action == MESSAGE_LISTEN)
		message_answer(&message, subscription_result(&message));
	check_reply(&message, request);
	json_decref(message.reply);
}

#define REQUEST(method, params)                                                                    \
	"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"" method "\",\"params\":{" params "}}"
#define MODERN(method, name, params)                                                               \
	"02026-07-28\n" method "\n" name "\n" REQUEST(method, params META)
#define META                                                                                       \
	"\"_meta\":{\"io.modelcontextprotocol/protocolVersion\":\"2026-07-28\","                   \
	"\"io.modelcontextprotocol/clientCapabilities\":{},\"progressToken\":1}"
#define CALL(name, arguments)                                                                      \
	REQUEST("tools/call", "\"name\":\"" name "\",\"arguments\":{" arguments "}")

static const struct input seeds[] = {
	SEED("0\n\n\n" REQUEST("initialize", "\"protocolVersion\":\"2025-03-26\"")),
	SEED("22025-03-26\n\n\n" REQUEST("ping", "")),
	SEED("1\n\n\n" REQUEST("tools/list", "\"cursor\":null")),
	SEED("0\n\n\n" CALL("shell", "\"command\":\"a\",\"cwd\":null,\"sandbox\":\"b\"")),
	SEED("1\n\n\n" CALL("list_dir", "\"sandbox\":\"b\"")),
	SEED("1\n\n\n" CALL("read_file", "\"path\":\"~/a\"")),
	SEED("1\n\n\n" CALL("list_sandboxes", "")),
	SEED(MODERN("tools/call", "list_dir", "\"name\":\"list_dir\",")),
	SEED(MODERN("tools/call", "glob", "\"name\":\"list_dir\",")),
	SEED(MODERN("subscriptions/listen", "", "\"notifications\":{},")),
	SEED(MODERN("server/discover", "", "")),
	SEED("0\n\n\n{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\"}"),
	SEED("0\n\n\n{\"jsonrpc\":\"2.0\",\"id\":\"a\",\"result\":{}}"),
	{0},
};

FUZZ_TARGET(mcp_messages, .run = run, .short_run = 2000, .seeds = seeds,
	    .words = "\\u0000 null 1.5 [] {} \"id\":null,")
