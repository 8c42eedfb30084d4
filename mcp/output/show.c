/* A process's status and output as a tool's result. */
#include "base/utf8.h"
#include "mcp/output/output.h"
#include "mcp/text/clean.h"

#include <inttypes.h>
#include <sys/param.h>

#define BLOCKED_SHOWN_MAX 8
#define EARLIER_BYTES 4000
/* Read from each end: more than is shown, since cleaning can shrink it a great deal. */
#define WINDOW_BYTES ((int64_t)(64 * KIB))

static const struct budget whole_budget = {OUTPUT_BYTES_MAX, 1800};
static const struct budget head_budget = {OUTPUT_BYTES_MAX * 2 / 5, 700};
static const struct budget tail_budget = {OUTPUT_BYTES_MAX * 3 / 5, 1100};

bool process_is_running(const json_t *process)
{
	return !json_text_is(process, "state", "exited") && !json_text_is(process, "state", "lost");
}

void process_describe(struct buf *out, const json_t *process)
{
	if (process_is_running(process)) {
		buf_append_text(out, "Still running.");
		return;
	}
	if (json_text_is(process, "state", "lost")) {
		buf_printf(out, "Lost (%s): it no longer runs, and its exit code is unknown.",
			   json_get_text(process, "reason", "unknown"));
		return;
	}
	buf_printf(out, "Exit code %" PRId64, json_get_int(process, "exit_code", 0));
	const char *signal = json_get_text(process, "signal", NULL);
	if (json_text_is(process, "reason", "timeout"))
		buf_append_text(out, " (killed at its timeout)");
	else if (json_text_is(process, "reason", "oom"))
		buf_append_text(out, " (killed: out of memory)");
	else if (json_text_is(process, "reason", "spawn_failed"))
		buf_append_text(out, " (could not be started)");
	else if (signal != NULL)
		buf_printf(out, " (killed by SIG%s)", signal);
	buf_append_text(out, json_get_bool(process, "active")
				     ? "; something it started is still running."
				     : ".");
}

void output_suggest_read(const struct job *job, struct buf *out, int64_t offset, json_t *more)
{
	json_t *args = output_args(job->state, json_object());
	json_object_set_new(args, "offset", json_integer(offset));
	json_object_update_new(args, more);
	job_suggest(job, out, "read_output", args);
}

static void start_line(struct buf *out)
{
	if (out->length > 0 && out->data[out->length - 1] != '\n')
		buf_append_u8(out, '\n');
}

static void note_omitted(struct job *job, int64_t from, int64_t to)
{
	struct buf *body = &((struct output *)job->state)->body;
	if (from >= to)
		return;
	start_line(body);
	buf_printf(body, "[Bytes %" PRId64 "-%" PRId64 " omitted. To read them: ", from, to);
	output_suggest_read(job, body, from, json_pack("{s:I}", "limit", (json_int_t)(to - from)));
	buf_append_text(body, "]\n");
}

/* Accounts for the log up to `end` without showing it. */
static void note_missing(struct job *job, int64_t end, bool only_gaps)
{
	struct output *output = job->state;
	size_t index;
	const json_t *gap;
	json_array_foreach (json_object_get(output->process, "gaps"), index, gap) {
		int64_t from = MAX(json_get_int(gap, "from", 0), output->body_end);
		int64_t to = MIN(json_get_int(gap, "to", 0), end);
		if (from >= to)
			continue;
		if (!only_gaps)
			note_omitted(job, output->body_end, from);
		start_line(&output->body);
		buf_printf(&output->body,
			   "[Bytes %" PRId64 "-%" PRId64 " are gone: retention dropped them.]\n",
			   from, to);
		output->body_end = to;
	}
	if (!only_gaps)
		note_omitted(job, output->body_end, end);
	output->body_end = end;
}

static void show_part(struct job *job, size_t skipped, size_t length)
{
	struct output *output = job->state;
	if (length == 0)
		return;
	note_missing(job, output->window.start + (int64_t)skipped, false);
	clean_append(&output->body, output->window.bytes.data + skipped, length);
	output->body_end += (int64_t)length;
}

static void describe_blocked(struct job *job, const json_t *targets)
{
	size_t count = MIN(json_array_size(targets), BLOCKED_SHOWN_MAX);
	for (size_t i = 0; i < count; i++)
		buf_printf(&job->text, "%s%s", i == 0 ? "Network access was blocked: " : ", ",
			   json_string_value(json_array_get(targets, i)));
	if (count > 0)
		buf_printf(&job->text,
			   ". Only the user can allow it, outside the sandbox: sandbar egress %s "
			   "--allow %s\n",
			   json_get_text(((struct output *)job->state)->process, "sandbox", ""),
			   json_string_value(json_array_get(targets, 0)));
}

static bool lost_its_state(const json_t *process)
{
	return json_is_string(json_object_get(process, "session")) &&
	       (json_is_string(json_object_get(process, "signal")) ||
		json_text_is(process, "state", "lost"));
}

void output_finish(struct job *job, const char *heading)
{
	struct output *output = job->state;
	auto_buf struct buf notes = buf_take(&job->text);
	process_describe(&job->text, output->process);
	buf_printf(&job->text, " Process %s.\n", json_get_text(output->process, "id", ""));
	if (json_get_bool(output->process, "output_cut_short"))
		buf_append_text(
			&job->text,
			"The sandbox ended early, so the end of the output may be missing.\n");
	if (lost_its_state(output->process))
		buf_append_text(&job->text, "Any cd or variable that it set was not kept.\n");
	const char *warning = json_get_text(output->process, "session_warning", NULL);
	if (warning != NULL)
		buf_printf(&job->text, "Session warning: %.1000s\n", warning);
	describe_blocked(job, json_object_get(output->process, "blocked"));
	buf_printf(&job->text, "%s%s\n%s", buf_text(&notes), heading, buf_text(&output->body));
	job_finish(job);
}

static void suggest_next(struct job *job)
{
	const struct output *output = job->state;
	if (output->to < output_length(output) && job_has_argument(job, "limit"))
		return;
	if (process_is_running(output->process) || json_get_bool(output->process, "active")) {
		buf_append_text(&job->text, "To wait for it: ");
		output_suggest_read(job, &job->text, output->to,
				    json_pack("{s:i}", "wait_ms", OUTPUT_WAIT_MS));
	}
	start_line(&job->text);
}

static void suggest_earlier(struct job *job)
{
	const struct output *output = job->state;
	int64_t length = MIN(output->from, EARLIER_BYTES);
	if (!output->skips_unseen || length == 0)
		return;
	buf_append_text(&job->text, "For what came before: ");
	output_suggest_read(job, &job->text, output->from - length,
			    json_pack("{s:I}", "limit", (json_int_t)length));
	start_line(&job->text);
}

static void finish_output(struct job *job)
{
	const struct output *output = job->state;
	note_missing(job, output->to, false);
	suggest_earlier(job);
	suggest_next(job);
	auto_buf struct buf heading = {0};
	if (output->from < output->to)
		buf_printf(&heading, "Output, bytes %" PRId64 "-%" PRId64 " of %" PRId64 ":",
			   output->from, output->to, output_length(output));
	else if (output->from > 0)
		buf_printf(&heading, "No output after byte %" PRId64 ".", output->from);
	else
		buf_append_text(&heading, "No output.");
	output_finish(job, buf_text(&heading));
}

/* Leaves out what is only part of a character or a colour code, so that a later read has it whole.
 */
static void trim_window(struct output *output)
{
	struct window *window = &output->window;
	bool ends_range = window_end(window) == output->to;
	bool ends_log = window_end(window) == output_length(output);
	size_t unfinished = clean_unfinished_tail(window->bytes.data, window->bytes.length);
	if (ends_log ? json_get_bool(output->process, "output_open")
		     : unfinished < window->bytes.length)
		window->bytes.length -= unfinished;
	if (ends_range)
		output->to = window_end(window);

	size_t leftover = utf8_leftover_head(window->bytes.data, window->bytes.length);
	if (window->start == 0 || leftover == window->bytes.length)
		return;
	if (window->start == output->from)
		output->body_end = output->from += (int64_t)leftover;
	window->start += (int64_t)leftover;
	buf_consume(&window->bytes, leftover);
}

static void show_tail(struct job *job)
{
	struct output *output = job->state;
	trim_window(output);
	const struct buf *bytes = &output->window.bytes;
	size_t length = clean_fit_tail(bytes->data, bytes->length, tail_budget);
	show_part(job, bytes->length - length, length);
	finish_output(job);
}

static void show_head(struct job *job)
{
	struct output *output = job->state;
	trim_window(output);
	const struct buf *bytes = &output->window.bytes;
	size_t length = clean_fit_head(bytes->data, bytes->length, whole_budget);
	if (output->window.start + (int64_t)length == output->to ||
	    job_has_argument(job, "limit")) {
		show_part(job, 0, length);
		finish_output(job);
		return;
	}
	show_part(job, 0, clean_fit_head(bytes->data, bytes->length, head_budget));
	output_read(job, MAX(output->body_end, output->to - WINDOW_BYTES), output->to, true,
		    show_tail);
}

void output_show(struct job *job)
{
	struct output *output = job->state;
	int64_t available = output_length(output) - output->from;
	output->to = output->from + MIN(available, json_get_int(job->args, "limit", available));
	output->body_end = output->from;
	int64_t start = MIN(output_skip_gap(output, output->from), output->to);
	output_read(job, start, MIN(start + WINDOW_BYTES, output->to), false, show_head);
}

void output_show_matches(struct job *job)
{
	struct output *output = job->state;
	struct scan *scan = &output->scan;
	if (scan->next < output_length(output)) {
		buf_append_text(&job->text, "The search stopped early. To go on: ");
		output_suggest_read(
			job, &job->text, scan->next,
			json_pack("{s:O}", "search", json_object_get(job->args, "search")));
		start_line(&job->text);
	}
	output->body_end = output->from;
	note_missing(job, scan->next, true);
	buf_append(&output->body, scan->found.data, scan->found.length);
	auto_free char *heading = mem_printf(
		"Matching lines in bytes %" PRId64 "-%" PRId64 ": %zu%s", output->from, scan->next,
		scan->matches, scan->matches > 0 ? ", each after its offset." : ".");
	output_finish(job, heading);
}
