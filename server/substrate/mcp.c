/* Substrate's MCP endpoint: our MCP server, with three other tools. */
#include "base/json.h"
#include "mcp/tools.h"
#include "schema/schema.h"
#include "server/exchange.h"
#include "server/substrate/names.h"
#include "server/substrate/process_message.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

/* A result is one message in memory. */
#define FILE_BYTES_MAX (32 * MIB)
#define STREAM_BYTES_MAX (10 * MIB)
/* For one round of waiting. */
#define WAIT_MS 3600000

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

static bool keep_content(struct job *job, const struct piece *piece)
{
	buf_append(&job->text, piece->data, piece->length);
	return job->text.length <= FILE_BYTES_MAX;
}

static void show_content(struct job *job)
{
	const char *path = json_get_text(job->args, "path", "");
	if (job->error == E_NOT_FOUND) {
		job_fail(job, "file \"%s\" not found", path);
	} else if (job->text.length > FILE_BYTES_MAX) {
		buf_free(&job->text);
		job_fail(job, "file \"%s\" is over %zu MiB; read a part of it with shell", path,
			 FILE_BYTES_MAX / MIB);
	} else {
		finish(job);
	}
}

static void read_file(struct job *job)
{
	json_t *args = name_file(job);
	if (args != NULL)
		job_call(job, &(struct step){.operation = "readFile",
					     .args = args,
					     .piece = keep_content,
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

struct command {
	json_t *process;
};

static void release_command(void *state)
{
	json_decref(((struct command *)state)->process);
}

static void begin_line(struct buf *text)
{
	if (text->length > 0 && text->data[text->length - 1] != '\n')
		buf_append_u8(text, '\n');
}

static bool keep_output(struct job *job, const struct piece *piece)
{
	if (piece->kind == PIECE_GAP)
		buf_printf(&job->text, "\n[retention has dropped %zu bytes]\n", piece->length);
	else if (piece->kind == PIECE_BYTES)
		buf_append(&job->text, piece->data, piece->length);
	return true;
}

static void read_stream(struct job *job, const char *stream, job_fn *then)
{
	const struct command *command = job->state;
	json_t *args =
		json_pack("{s:O, s:s, s:I}", "process", json_object_get(command->process, "id"),
			  "stream", stream, "limit", (json_int_t)STREAM_BYTES_MAX);
	job_call(job, &(struct step){.operation = "readOutput",
				     .args = args,
				     .piece = keep_output,
				     .then = then});
}

static void note_cut(struct job *job, const char *size_name)
{
	const struct command *command = job->state;
	if (json_get_int(command->process, size_name, 0) > (int64_t)STREAM_BYTES_MAX)
		buf_printf(
			&job->text,
			"\n\n[output truncated at %zu MiB; the log of process %s has the rest]\n",
			STREAM_BYTES_MAX / MIB, json_get_text(command->process, "id", ""));
}

static void show_exit(struct job *job)
{
	const json_t *process = ((struct command *)job->state)->process;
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
	const struct command *command = job->state;
	note_cut(job, "stdout_bytes");
	if (json_get_int(command->process, "stderr_bytes", 0) == 0) {
		show_exit(job);
		return;
	}
	begin_line(&job->text);
	buf_append_text(&job->text, "[STDERR]\n");
	read_stream(job, "stderr", show_exit);
}

static void await_exit(struct job *job)
{
	struct command *command = job->state;
	json_decref(command->process);
	command->process = json_incref(job->result);
	if (process_is_over(command->process)) {
		read_stream(job, "stdout", show_stderr);
		return;
	}
	json_t *args = json_pack("{s:O, s:i}", "process", json_object_get(job->result, "id"),
				 "wait_ms", WAIT_MS);
	job_call(job, &(struct step){.operation = "getProcess", .args = args, .then = await_exit});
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
	job_keep(job, sizeof(struct command), release_command);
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
