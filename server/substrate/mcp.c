/* Substrate's MCP endpoint: our MCP server, with three other tools. */
#include "base/json.h"
#include "mcp/tools.h"
#include "schema/schema.h"
#include "server/exchange.h"
#include "server/substrate/names.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* A result is one message in memory, which the loop makes in one go. The first two count what
 * its text takes in JSON. */
#define RESULT_BYTES_MAX (32 * MIB)
#define TOTAL_BYTES_MAX (256 * MIB)
#define SMALL_RESULT_BYTES (64 * KIB)
#define STREAM_BYTES_MAX (10 * MIB)

struct result {
	size_t charged;
	const char *overflow; /* why it cannot be given, if it cannot */
	json_t *process;      /* the shell's */
};

static size_t total_bytes;

static void release_result(void *state)
{
	struct result *result = state;
	total_bytes -= result->charged;
	json_decref(result->process);
}

static size_t size_in_json(const struct piece *piece)
{
	size_t size = piece->length;
	for (const uint8_t *byte = piece->data; byte < piece->data + piece->length; byte++)
		if (*byte < ' ' && *byte != '\n' && *byte != '\t' && *byte != '\r')
			size += strlen("u0000");
	return size;
}

static bool keep_piece(struct job *job, const struct piece *piece)
{
	struct result *result = job->state;
	if (piece->kind == PIECE_GAP)
		buf_printf(&job->text, "\n[retention has dropped %zu bytes]\n", piece->length);
	if (piece->kind != PIECE_BYTES)
		return true;
	size_t size = size_in_json(piece);
	result->charged += size;
	total_bytes += size;
	buf_append(&job->text, piece->data, piece->length);
	if (result->charged > RESULT_BYTES_MAX)
		result->overflow = "is over 32 MiB as text";
	else if (result->charged > SMALL_RESULT_BYTES && total_bytes > TOTAL_BYTES_MAX)
		result->overflow = "does not fit beside the server's other large results just now";
	if (result->overflow != NULL)
		buf_free(&job->text);
	return result->overflow == NULL;
}

static void finish(struct job *job)
{
	if (job->text.length == 0)
		buf_append_text(&job->text, "(no output)");
	job_finish(job);
}

/* NULL if it has failed the job. */
static json_t *name_file(struct job *job)
{
	struct error err;
	json_t *args = file_arguments(json_get_text(job->args, "path", ""), &err);
	if (args == NULL)
		job_fail(job, "%s", err.message);
	return args;
}

/* read_file */

static void show_content(struct job *job)
{
	const struct result *result = job->state;
	const char *path = json_get_text(job->args, "path", "");
	if (job->error == E_NOT_FOUND)
		job_fail(job, "file \"%s\" not found", path);
	else if (result->overflow != NULL)
		job_fail(job, "file \"%s\" %s; read a part of it with shell", path,
			 result->overflow);
	else
		finish(job);
}

static void read_file(struct job *job)
{
	job_keep(job, sizeof(struct result), release_result);
	json_t *args = name_file(job);
	if (args != NULL)
		job_call(job, &(struct step){.operation = "readFile",
					     .args = args,
					     .piece = keep_piece,
					     .tolerated = E_NOT_FOUND,
					     .then = show_content});
}

/* write_file */

static void show_written(struct job *job)
{
	buf_printf(&job->text, "Wrote %" PRId64 " bytes to %s",
		   json_get_int(job->result, "size", 0), json_get_text(job->args, "path", ""));
	finish(job);
}

static void write_file(struct job *job)
{
	json_t *args = name_file(job);
	if (args == NULL)
		return;
	add_creation_mode(args, (uint32_t)json_get_int(job->args, "mode", 0));
	job_call(job, &(struct step){.operation = "writeFile",
				     .args = args,
				     .keyed = true,
				     .body = json_get_text(job->args, "content", ""),
				     .then = show_written});
}

/* shell */

static void begin_line(struct buf *text)
{
	if (text->length > 0 && text->data[text->length - 1] != '\n')
		buf_append_u8(text, '\n');
}

static void read_stream(struct job *job, const char *stream, job_fn *then)
{
	const struct result *result = job->state;
	json_t *args =
		json_pack("{s:O, s:s, s:I}", "process", json_object_get(result->process, "id"),
			  "stream", stream, "limit", (json_int_t)STREAM_BYTES_MAX);
	job_call(job, &(struct step){.operation = "readOutput",
				     .args = args,
				     .piece = keep_piece,
				     .then = then});
}

static void note_cut(struct job *job, const char *size_name)
{
	const struct result *result = job->state;
	if (json_get_int(result->process, size_name, 0) > (int64_t)STREAM_BYTES_MAX)
		buf_printf(
			&job->text,
			"\n\n[output truncated at %zu MiB; the log of process %s has the rest]\n",
			STREAM_BYTES_MAX / MIB, json_get_text(result->process, "id", ""));
}

/* Returns true if it has failed the job. */
static bool refuse_overflow(struct job *job)
{
	const struct result *result = job->state;
	if (result->overflow == NULL)
		return false;
	job_fail(job, "the command has ended, but its output %s; the log of process %s has it",
		 result->overflow, json_get_text(result->process, "id", ""));
	return true;
}

static void show_exit(struct job *job)
{
	if (refuse_overflow(job))
		return;
	const json_t *process = ((struct result *)job->state)->process;
	const char *reason = json_get_text(process, "reason", "");
	int64_t exit_code = json_get_int(process, "exit_code", -1);
	note_cut(job, "stderr_bytes");
	if (exit_code < 0) {
		job_fail(job, "the process was lost (%s)", reason);
	} else if (strcmp(reason, "spawn_failed") == 0) {
		job_fail(job, "starting process:");
	} else {
		if (exit_code != 0) {
			begin_line(&job->text);
			buf_printf(&job->text, "[Exit Code: %" PRId64 "]", exit_code);
		}
		finish(job);
	}
}

static void show_stderr(struct job *job)
{
	const struct result *result = job->state;
	if (refuse_overflow(job))
		return;
	note_cut(job, "stdout_bytes");
	if (json_get_int(result->process, "stderr_bytes", 0) == 0) {
		show_exit(job);
		return;
	}
	begin_line(&job->text);
	buf_append_text(&job->text, "[STDERR]\n");
	read_stream(job, "stderr", show_exit);
}

static void show_stdout(struct job *job)
{
	struct result *result = job->state;
	json_decref(result->process);
	result->process = json_incref(job->result);
	read_stream(job, "stdout", show_stderr);
}

static void describe_ended(struct job *job)
{
	const struct result *result = job->state;
	json_t *args = json_pack("{s:O}", "process", json_object_get(result->process, "id"));
	job_call(job, &(struct step){.operation = "getProcess", .args = args, .then = show_stdout});
}

/* It follows the log from past its end, which only waits. */
static void await_exit(struct job *job)
{
	struct result *result = job->state;
	result->process = json_incref(job->result);
	json_t *args = json_pack("{s:O, s:I, s:s}", "process", json_object_get(job->result, "id"),
				 "offset", (json_int_t)INT64_MAX, "follow", "settled");
	job_call(job, &(struct step){.operation = "readOutput",
				     .args = args,
				     .piece = keep_piece,
				     .tolerated = E_OUT_OF_RANGE,
				     .then = describe_ended});
}

static void shell(struct job *job)
{
	json_t *args = json_pack("{s:[s, s, O], s:O*, s:O*}", "argv", "sh", "-c",
				 json_object_get(job->args, "command"), "env",
				 json_object_get(job->args, "env"), "input",
				 json_object_get(job->args, "stdin"));
	const char *cwd = json_get_text(job->args, "cwd", "");
	if (cwd[0] != '\0')
		json_object_set_new(args, "cwd", path_argument(cwd));
	double timeout_ms = 1000 * json_number_value(json_object_get(job->args, "timeout_seconds"));
	if (timeout_ms > 0)
		json_object_set_new(
			args, "timeout_ms",
			json_integer((json_int_t)MAX(1, MIN(timeout_ms, TIMEOUT_MS_MAX))));
	job_keep(job, sizeof(struct result), release_result);
	job_call(job, &(struct step){.operation = "startProcess",
				     .args = args,
				     .keyed = true,
				     .key_lasts = true,
				     .then = await_exit});
}

void env_mcp_handle(const struct exchange *exchange)
{
	static const struct tool tools[] = {
		{"read_file", .run = read_file},
		{"write_file", .run = write_file},
		{"shell", .run = shell},
	};
	static struct toolset toolset = {"ate-env-api", "1.0.0", tools, COUNT(tools), NULL};
	if (toolset.declarations == NULL)
		toolset.declarations = json_loads(schema_substrate_tools, 0, NULL);

	json_t *args = exchange->call.args;
	char sandbox[ID_SIZE];
	struct error err;
	if (sandbox_id_for(json_get_text(args, "atespace", NULL), json_get_text(args, "id", ""),
			   sandbox, &err) < 0) {
		http_reply_error(exchange->request, &err);
		return;
	}
	json_object_set_new(args, "sandbox", json_string(sandbox));
	mcp_http_handle_with(exchange, &toolset);
}
