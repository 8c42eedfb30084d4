#include "mcp/output/output.h"

#include "base/utf8.h"

#include <string.h>
#include <sys/param.h>

#define COMMAND_BYTES_MAX 120

static void release_output(void *state)
{
	struct output *output = state;
	json_decref(output->process);
	json_decref(output->screen);
	json_decref(output->setting);
	buf_free(&output->input);
	pattern_free(output->scan.pattern);
	buf_free(&output->scan.found);
	buf_free(&output->window.bytes);
	buf_free(&output->body);
}

struct output *output_new(struct job *job)
{
	return job_keep(job, sizeof(struct output), release_output);
}

json_t *output_args(const struct output *output, json_t *args)
{
	json_object_set(args, "process", json_object_get(output->process, "id"));
	return args;
}

void output_set_process(struct output *output, json_t *process)
{
	json_decref(output->process);
	output->process = json_incref(process);
}

int64_t output_length(const struct output *output)
{
	return json_get_int(output->process, "output_bytes", 0);
}

int64_t output_skip_gap(const struct output *output, int64_t offset)
{
	size_t index;
	const json_t *gap;
	json_array_foreach (json_object_get(output->process, "gaps"), index, gap)
		if (json_get_int(gap, "from", 0) <= offset)
			offset = MAX(offset, json_get_int(gap, "to", 0));
	return offset;
}

int64_t window_end(const struct window *window)
{
	return window->start + (int64_t)window->bytes.length;
}

static bool fill_window(struct job *job, const struct piece *piece)
{
	struct window *window = &((struct output *)job->state)->window;
	size_t wanted = MIN(piece->length, (size_t)(window->wanted_end - window_end(window)));
	if (piece->kind == PIECE_BYTES) {
		buf_append(&window->bytes, piece->data, wanted);
	} else if (piece->kind == PIECE_GAP) {
		if (window->bytes.length > 0 && !window->keeps_end)
			return false;
		window->start = window_end(window) + (int64_t)wanted;
		window->bytes.length = 0;
	}
	return window_end(window) < window->wanted_end;
}

void output_read(struct job *job, int64_t from, int64_t to, bool keeps_end, job_fn *then)
{
	struct output *output = job->state;
	buf_free(&output->window.bytes);
	output->window = (struct window){.start = from, .wanted_end = to, .keeps_end = keeps_end};
	if (from == to) {
		then(job);
		return;
	}
	json_t *range = json_pack("{s:I, s:I}", "offset", (json_int_t)from, "limit",
				  (json_int_t)(to - from));
	job_call(job, &(struct step){.operation = "readOutput",
				     .args = output_args(output, range),
				     .piece = fill_window,
				     .then = then});
}

static bool ignore_piece(struct job *job, const struct piece *piece)
{
	return piece->kind == PIECE_EXIT;
}

void output_await_more(struct job *job, int64_t offset, int64_t timeout_ms, job_fn *then)
{
	struct output *output = job->state;
	json_t *args = json_pack("{s:I, s:i, s:s}", "offset", (json_int_t)offset, "limit", 1,
				 "follow", "close");
	job_call(job, &(struct step){.operation = "readOutput",
				     .args = output_args(output, args),
				     .piece = ignore_piece,
				     .timeout_ms = timeout_ms,
				     .then = then});
}

void process_append_command(struct buf *out, const json_t *process)
{
	const char *command = json_get_text(process, "command", "");
	size_t length = MIN(strcspn(command, "\r\n"), COMMAND_BYTES_MAX);
	length -= utf8_unfinished_tail((const uint8_t *)command, length);
	buf_printf(out, "$ %.*s%s\n", (int)length, command,
		   command[length] != '\0' ? " [...]" : "");
}
