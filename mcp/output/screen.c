/* A terminal's screen as a tool's result, and waiting for something to appear on it. */
#include "base/clock.h"
#include "mcp/output/output.h"

#include <inttypes.h>
#include <string.h>

/* A terminal that someone else started can have a million cells. */
#define SCREEN_BYTES_MAX 30000
/* Between two renderings for one wait. */
#define REDRAW_INTERVAL_MS 100

static const char *row_text(const json_t *screen, size_t row)
{
	return json_string_value(json_array_get(json_object_get(screen, "lines"), row)) ?: "";
}

static size_t rows_in_use(const json_t *screen)
{
	size_t count = json_array_size(json_object_get(screen, "lines"));
	while (count > 0 && row_text(screen, count - 1)[0] == '\0')
		count--;
	return count;
}

static void append_rows(struct buf *out, const json_t *screen)
{
	size_t count = rows_in_use(screen);
	for (size_t row = 0; row < count; row++) {
		if (out->length + strlen(row_text(screen, row)) > SCREEN_BYTES_MAX) {
			buf_printf(out, "[Rows %zu-%zu omitted: the screen is too large.]\n",
				   row + 1, count);
			return;
		}
		buf_printf(out, "%s\n", row_text(screen, row));
	}
}

static void finish_screen(struct job *job)
{
	struct output *output = job->state;
	const json_t *screen = output->screen;
	const json_t *cursor = json_object_get(screen, "cursor");
	int64_t rows = json_get_int(screen, "rows", 0);
	if (json_get_int(cursor, "row", 0) + 1 == rows &&
	    output->from < json_get_int(screen, "offset", 0)) {
		buf_append_text(&job->text, "For lines that scrolled off: ");
		output_suggest_read(job, &job->text, output->from, json_object());
		buf_append_u8(&job->text, '\n');
	}
	auto_buf struct buf heading = {0};
	buf_printf(&heading, "Screen of %" PRId64 " rows and %" PRId64 " columns", rows,
		   json_get_int(screen, "cols", 0));
	if (json_get_bool(cursor, "visible"))
		buf_printf(&heading, ", cursor at row %" PRId64 ", column %" PRId64,
			   json_get_int(cursor, "row", 0) + 1, json_get_int(cursor, "col", 0) + 1);
	buf_append_text(&heading, rows_in_use(screen) > 0 ? ":" : ". It is blank.");
	append_rows(&output->body, screen);
	output_finish(job, buf_text(&heading));
}

static void keep_screen(struct job *job)
{
	struct output *output = job->state;
	json_decref(output->screen);
	output->screen = json_incref(job->result);
}

static void render(struct job *job, job_fn *then)
{
	job_call(job, &(struct step){.operation = "getScreen",
				     .args = output_args(job->state, json_object()),
				     .then = then});
}

static void show_rendered(struct job *job)
{
	keep_screen(job);
	finish_screen(job);
}

void output_show_screen(struct job *job)
{
	render(job, show_rendered);
}

static void match_rows(struct job *job)
{
	struct output *output = job->state;
	struct scan *scan = &output->scan;
	size_t count = rows_in_use(output->screen);
	pattern_allow_time(scan->pattern);
	int matched = 0;
	for (size_t row = 0, start; row < count && matched == 0; row++) {
		const char *text = row_text(output->screen, row);
		matched = pattern_match(scan->pattern, text, strlen(text), &start, &scan->err);
	}
	scan->matches = matched > 0;
}

static void look(struct job *job);

static void look_after_pause(struct job *job)
{
	job_sleep(job, REDRAW_INTERVAL_MS, look);
}

static void rows_matched(struct job *job)
{
	struct output *output = job->state;
	const struct scan *scan = &output->scan;
	int64_t time_left_ms = scan->began_ms + scan->wait_ms - clock_steady_ms();
	bool may_change = json_get_bool(output->process, "output_open");
	if (scan->err.code != E_NONE) {
		job_fail(job, "%s.", scan->err.message);
	} else if (scan->matches == 0 && may_change && time_left_ms > 0) {
		output_await_more(job, json_get_int(output->screen, "offset", 0), time_left_ms,
				  look_after_pause);
	} else {
		buf_append_text(&job->text, scan->matches > 0 ? "The pattern is on the screen.\n"
							      : "The pattern did not appear.\n");
		finish_screen(job);
	}
}

static void match_rendered(struct job *job)
{
	keep_screen(job);
	job_offload(job, match_rows, rows_matched);
}

static void render_for_match(struct job *job)
{
	output_set_process(job->state, job->result);
	render(job, match_rendered);
}

static void look(struct job *job)
{
	job_call(job, &(struct step){.operation = "getProcess",
				     .args = output_args(job->state, json_object()),
				     .then = render_for_match});
}

void output_await_screen(struct job *job, int64_t wait_ms)
{
	struct scan *scan = &((struct output *)job->state)->scan;
	scan->began_ms = clock_steady_ms();
	scan->wait_ms = wait_ms;
	render(job, match_rendered);
}
