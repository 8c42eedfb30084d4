/* Checking a guest's events, and working out what each makes of its process. */
#include "base/clock.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/network/egress.h"
#include "sessions/process_batch.h"
#include "sessions/store/log_encoding.h"
#include "sessions/store/resize_rows.h"

#include <string.h>
#include <sys/param.h>

/* A quick command's start and exit then share one commit. */
#define START_DELAY_MS 20

static void add_output(struct batch *batch, const struct link_event *event)
{
	struct process_status *status = &batch->status;
	enum log_stream stream = event->kind == EVENT_STDOUT ? STREAM_STDOUT : STREAM_STDERR;
	struct log_chunk *last =
		batch_chunk_count(batch) == 0
			? NULL
			: (struct log_chunk *)batch->chunks.data + batch_chunk_count(batch) - 1;
	if (last != NULL && last->stream == stream &&
	    last->size + event->length <= CHUNK_BYTES_MAX &&
	    event->time_ms / 1000 == last->time / 1000) {
		last->size += event->length;
	} else {
		struct log_chunk chunk = {status->size, stream, event->time_ms, event->length};
		buf_append(&batch->chunks, &chunk, sizeof chunk);
	}
	buf_append(&batch->data, event->body, event->length);
	*(stream == STREAM_STDOUT ? &status->size.stdout_bytes : &status->size.stderr_bytes) +=
		event->length;
}

static bool is_in_session(const struct process *process)
{
	return json_object_get(process->row.note, "session") != NULL;
}

static void set_ended(struct batch *batch, enum process_state state, const char *reason,
		      int64_t time_ms)
{
	struct process_status *status = &batch->status;
	batch->ends_session_command = is_in_session(batch->process);
	status->state = state;
	text_copy(status->reason, sizeof status->reason, reason);
	status->exit = status->size;
	status->ended_at = time_ms;
}

static void close_log(struct batch *batch)
{
	const struct process *process = batch->process;
	batch->status.closed_at = clock_wall_ms();
	batch->blocked = egress_refused_since(process->sandbox, process->row.started_at);
}

static bool is_within(int64_t value, int64_t lowest, int64_t highest)
{
	return value >= lowest && value <= highest;
}

static bool add_exit(struct batch *batch, const json_t *body, int64_t time_ms)
{
	int64_t exit_code = json_get_int(body, "exit_code", -1);
	int64_t signal = json_get_int(body, "signal", 0);
	const char *reason = json_get_text(body, "reason", "");
	if (!is_within(exit_code, 0, 255) || !is_within(signal, 0, 127) || !id_is_valid(reason))
		return false;
	/* The guest's clock may differ from ours, and it may lie. */
	int64_t ended_at = MAX(MIN(time_ms, clock_wall_ms()), batch->process->row.started_at);
	if (strcmp(reason, LINK_REASON_STOPPED) == 0) {
		set_ended(batch, PROCESS_LOST, sandbox_stop_reason(batch->process->sandbox),
			  ended_at);
	} else {
		set_ended(batch, PROCESS_EXITED, reason, ended_at);
		batch->status.exit_code = (int)exit_code;
		batch->status.signal = (int)signal;
	}
	batch->writers = json_incref(json_object_get(body, "writers"));
	return true;
}

static bool add_resize(struct batch *batch, const json_t *body)
{
	int64_t rows = json_get_int(body, "rows", 0);
	int64_t cols = json_get_int(body, "cols", 0);
	if (!is_within(rows, 1, TERMINAL_SIDE_MAX) || !is_within(cols, 1, TERMINAL_SIDE_MAX))
		return false;
	struct log_resize resize = {log_offset(batch->status.size, STREAM_BOTH), (int)rows,
				    (int)cols};
	buf_append(&batch->resizes, &resize, sizeof resize);
	return true;
}

static json_t *parse_body(const struct link_event *event)
{
	struct error ignored;
	bool is_json = event->kind == EVENT_STARTED || event->kind == EVENT_RESIZED ||
		       event->kind == EVENT_EXITED;
	return is_json ? json_parse(event->body, event->length, JSON_DEPTH_DEFAULT, &ignored)
		       : NULL;
}

/* Returns false, with nothing changed, for an event that is malformed or out of place. */
static bool apply(struct batch *batch, const struct link_event *event)
{
	struct process_status *status = &batch->status;
	auto_json json_t *body = parse_body(event);
	bool ended = process_has_ended(status);
	bool closed = status->closed_at != 0;
	switch (event->kind) {
	case EVENT_STDOUT:
	case EVENT_STDERR:
		if (closed || event->length == 0)
			return false;
		add_output(batch, event);
		return true;
	case EVENT_STARTED:
		if (status->state != PROCESS_STARTING ||
		    !is_within(json_get_int(body, "pid", 0), 1, INT32_MAX))
			return false;
		status->state = PROCESS_RUNNING;
		status->pid = (int)json_get_int(body, "pid", 0);
		return true;
	case EVENT_RESIZED:
		return add_resize(batch, body);
	case EVENT_SESSION:
		if (ended || !is_in_session(batch->process))
			return false;
		buf_append(&batch->session_report, event->body, event->length);
		return true;
	case EVENT_EXITED:
		return !ended && add_exit(batch, body, event->time_ms);
	case EVENT_CLOSED:
		if (!ended || closed)
			return false;
		close_log(batch);
		return true;
	case EVENT_FINISHED:
		status->active = !closed;
		return closed;
	default:
		return false;
	}
}

int process_receive(struct process *process, const struct link_event *event, struct error *err)
{
	uint64_t expected = process->received.sequence + 1;
	if (event->sequence < expected)
		return 0;
	if (event->sequence > expected || !process->received.active)
		return fail(err, E_INVALID, "event %llu of process %s is out of sequence",
			    (unsigned long long)event->sequence, process->row.id);

	struct batch *batch = batch_open(process);
	bool valid = apply(batch, event);
	if (valid) {
		size_t link_bytes = LINK_HEADER_SIZE + LINK_EVENT_HEADER_SIZE + event->length;
		batch->status.sequence = event->sequence;
		batch->link_bytes += link_bytes;
		process->sandbox->uncommitted_bytes += link_bytes;
		process->received = batch->status;
	}
	if (valid && event->kind == EVENT_STARTED && !process->start_is_awaited)
		batches_write_later(process, START_DELAY_MS);
	else
		batches_write_soon(process);
	if (!valid)
		return fail(err, E_INVALID,
			    "an event of kind %d for process %s is malformed or out of place",
			    event->kind, process->row.id);
	return 0;
}

void process_hasten_start(struct process *process)
{
	process->start_is_awaited = true;
	batches_write_soon(process);
}

/* Losing */

void process_lose(struct process *process, const char *reason)
{
	if (!process->received.active)
		return;
	struct batch *batch = batch_open(process);
	struct process_status *status = &batch->status;
	if (!process_has_ended(status))
		set_ended(batch, PROCESS_LOST, status->sequence == 0 ? "start_unknown" : reason,
			  MAX(clock_wall_ms(), process->row.started_at));
	if (status->closed_at == 0) {
		close_log(batch);
		status->cut_short = !process->sandbox->delivered_all;
	}
	status->active = false;
	process->received = *status;
	batches_write_soon(process);
}

void processes_lose_others(struct sandbox *sandbox, const char *reason)
{
	struct process *process;
	TAILQ_FOREACH (process, &sandbox->processes, entry)
		if (strcmp(process->row.epoch, sandbox->epoch) != 0)
			process_lose(process, reason);
}
