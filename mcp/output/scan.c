/* Matching a pattern against a log, a slice at a time and off the loop. */
#include "base/clock.h"
#include "base/utf8.h"
#include "mcp/output/output.h"
#include "mcp/text/clean.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define SLICE_BYTES (256 * KIB)
/* A line longer than a slice is matched in parts that overlap by this much. */
#define OVERLAP_BYTES KIB
#define BACKLOG_TIMEOUT_MS 25000
#define MATCHES_MAX 200
#define QUOTE_BYTES 400
#define QUOTE_LEAD_BYTES 100

static bool has_enough(const struct scan *scan)
{
	return scan->matches >= (scan->follows ? 1 : MATCHES_MAX) ||
	       scan->found.length + QUOTE_BYTES > OUTPUT_BYTES_MAX;
}

static void quote(struct scan *scan, const struct buf *line, size_t match)
{
	size_t start = line->length > QUOTE_BYTES ? match - MIN(match, QUOTE_LEAD_BYTES) : 0;
	start += utf8_leftover_head(line->data + start, line->length - start);
	size_t length = MIN(line->length - start, QUOTE_BYTES);
	length -= utf8_unfinished_tail(line->data + start, length);
	buf_printf(&scan->found, "%" PRId64 ": %s%.*s%s\n", scan->next, start > 0 ? "[...]" : "",
		   (int)length, (const char *)line->data + start,
		   start + length < line->length ? "[...]" : "");
	scan->matches++;
}

/* Returns false if the scan is over. */
static bool match_line(struct scan *scan, struct buf *line, const uint8_t *raw, size_t length)
{
	line->length = 0;
	clean_append(line, raw, length);
	size_t start;
	int matched =
		pattern_match(scan->pattern, buf_text(line), line->length, &start, &scan->err);
	if (matched > 0)
		quote(scan, line, start);
	return matched >= 0 && !has_enough(scan);
}

/* What follows the window's last newline. */
static void match_rest(struct output *output, struct buf *line, const uint8_t *raw, size_t length)
{
	struct scan *scan = &output->scan;
	bool is_cut = output->window.bytes.length == SLICE_BYTES;
	if (length == 0 || (is_cut && length < SLICE_BYTES))
		return;
	match_line(scan, line, raw, length);
	if (is_cut)
		scan->next += (int64_t)(length - OVERLAP_BYTES);
	else if (!scan->may_grow)
		scan->next += (int64_t)length;
}

static void match_slice(struct job *job)
{
	struct output *output = job->state;
	struct scan *scan = &output->scan;
	const uint8_t *raw = output->window.bytes.data;
	size_t left = output->window.bytes.length;
	auto_buf struct buf line = {0};
	pattern_allow_time(scan->pattern);
	scan->next = output->window.start;
	for (const uint8_t *newline; left > 0 && (newline = memchr(raw, '\n', left)) != NULL;) {
		size_t length = (size_t)(newline - raw);
		bool goes_on = match_line(scan, &line, raw, length);
		scan->next += (int64_t)length + 1;
		if (!goes_on)
			return;
		raw += length + 1;
		left -= length + 1;
	}
	match_rest(output, &line, raw, left);
}

static void read_slice(struct job *job);

static void slice_matched(struct job *job)
{
	struct output *output = job->state;
	struct scan *scan = &output->scan;
	bool is_full = output->window.bytes.length == SLICE_BYTES;
	bool caught_up = !is_full && window_end(&output->window) >= output_length(output);
	bool in_backlog = window_end(&output->window) <= scan->backlog_end && !caught_up;
	int64_t allowed_ms = MAX(scan->wait_ms, in_backlog ? BACKLOG_TIMEOUT_MS : 0);
	int64_t time_left_ms = scan->began_ms + allowed_ms - clock_steady_ms();
	scan->reached_end = caught_up && !scan->may_grow;
	if (scan->err.code != E_NONE)
		job_fail(job, "%s. Process %s is not affected.", scan->err.message,
			 json_get_text(output->process, "id", ""));
	else if (has_enough(scan) || time_left_ms <= 0 || scan->reached_end)
		scan->then(job);
	else if (caught_up)
		output_await_more(job, window_end(&output->window), time_left_ms, read_slice);
	else
		read_slice(job);
}

static void slice_read(struct job *job)
{
	struct output *output = job->state;
	output_set_process(output, json_object_get(job->result, "process"));
	output->scan.may_grow = output->scan.follows &&
				json_get_bool(output->process, "output_open") &&
				window_end(&output->window) >= output_length(output);
	job_offload(job, match_slice, slice_matched);
}

static void read_slice(struct job *job)
{
	struct output *output = job->state;
	int64_t from = output_skip_gap(output, output->scan.next);
	output_read(job, from, from + (int64_t)SLICE_BYTES, false, slice_read);
}

void output_scan(struct job *job, int64_t wait_ms, job_fn *then)
{
	struct output *output = job->state;
	output->scan.next = output->from;
	output->scan.backlog_end = output_length(output);
	output->scan.began_ms = clock_steady_ms();
	output->scan.wait_ms = wait_ms;
	output->scan.then = then;
	read_slice(job);
}
