/* From the guest's events to the journal. Events gather in batches, which commit in order, each
 * its output together with the status that follows from it. */
#include "base/clock.h"
#include "base/log.h"
#include "sessions/audit/processes.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/link.h"
#include "sessions/metrics/metrics.h"
#include "sessions/network/egress.h"
#include "sessions/process.h"
#include "sessions/recent_output.h"
#include "sessions/retention.h"
#include "sessions/shell/state.h"
#include "sessions/store/log_encoding.h"
#include "sessions/store/resize_rows.h"
#include "sessions/store/session_rows.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

#define BATCH_BYTES MIB
#define BATCH_RECORDS 1024
/* A quick command's start and exit then share one commit. */
#define START_DELAY_MS 20
#define RETRY_MS 500
/* A commit writes several pages however little it holds, and a terminal gives 4 KiB at a time. So
 * after a commit that is more than an echo, output gathers for a moment. */
#define GATHER_AFTER_BYTES KIB
#define GATHER_BYTES (128 * KIB)
#define GATHER_MS 2

struct batch {
	TAILQ_ENTRY(batch) entry;
	struct process *process;
	struct process_status before;
	struct process_status status;
	size_t link_bytes;
	struct buf data;
	struct buf chunks;  /* of struct log_chunk */
	struct buf resizes; /* of struct log_resize */
	json_t *writers;
	struct buf session_report;
	bool ends_session_command;
	json_t *session_warning;
	json_t *blocked; /* in the batch that closes the log */
	bool sealed;     /* the writer has seen it */
	bool with_writer;
	bool is_ahead; /* it went to the writer before the one before it came back */
	bool has_failed;
	bool trimmed;
	struct log_gap gap;
};

static void write_next(struct process *process);

static void batch_free(struct batch *batch)
{
	struct process *process = batch->process;
	TAILQ_REMOVE(&process->batches, batch, entry);
	process->sandbox->uncommitted_bytes -= batch->link_bytes;
	buf_free(&batch->data);
	buf_free(&batch->chunks);
	buf_free(&batch->resizes);
	buf_free(&batch->session_report);
	json_decref(batch->writers);
	json_decref(batch->blocked);
	json_decref(batch->session_warning);
	free(batch);
}

static size_t chunk_count(const struct batch *batch)
{
	return batch->chunks.length / sizeof(struct log_chunk);
}

static size_t resize_count(const struct batch *batch)
{
	return batch->resizes.length / sizeof(struct log_resize);
}

static struct batch *open_batch(struct process *process)
{
	struct batch *batch = TAILQ_LAST(&process->batches, batches);
	if (batch != NULL && !batch->sealed && batch->data.length < BATCH_BYTES &&
	    chunk_count(batch) + resize_count(batch) < BATCH_RECORDS)
		return batch;
	batch = mem_alloc(sizeof *batch);
	batch->process = process;
	batch->before = batch->status = process->received;
	TAILQ_INSERT_TAIL(&process->batches, batch, entry);
	return batch;
}

/* Committing */

static void write_status(struct db *db, const struct batch *batch)
{
	const struct process_row *row = &batch->process->row;
	if (batch->before.state == PROCESS_RUNNING && batch->status.state == PROCESS_RUNNING) {
		process_row_advance(db, row->key, &batch->status);
		return;
	}
	auto_free char *writers =
		batch->writers == NULL ? NULL : json_dumps(batch->writers, JSON_COMPACT);
	process_row_update(db, row->key, &batch->status, writers);
}

static void write_batch(struct db *db, void *context)
{
	struct batch *batch = context;
	int64_t key = batch->process->row.key;
	if (batch->is_ahead)
		process_row_expect(db, key, batch->before.sequence);
	log_append(db, key, (const struct log_chunk *)batch->chunks.data, chunk_count(batch),
		   batch->data.data);
	for (size_t i = 0; i < resize_count(batch); i++)
		resize_row_add(db, key, (const struct log_resize *)batch->resizes.data + i);
	write_status(db, batch);
	if (json_array_size(batch->blocked) > 0)
		process_row_set_blocked(db, key, batch->blocked);
	if (batch->session_report.length > 0)
		session_report_append(db, key, &batch->session_report);
	if (batch->ends_session_command) {
		json_decref(batch->session_warning);
		batch->session_warning =
			shell_state_save(db, key, batch->status.state == PROCESS_EXITED);
	}
	batch->trimmed = retention_cap_log(db, key, log_offset(batch->status.size, STREAM_BOTH),
					   &batch->gap);
	audit_process_changed(db, key, &batch->before, &batch->status);
	if (batch->trimmed)
		audit_log_trimmed(db, key);
}

static void on_synced(void *context)
{
	struct process *process = context;
	uint64_t sequence = process->syncing;
	process->syncing = 0;
	if (process->channel != 0)
		link_acknowledge(process->sandbox->link, process, sequence);
	if (sequence < process->row.status.sequence)
		process_acknowledge(process);
	process_release(process);
}

void process_acknowledge(struct process *process)
{
	if (process->syncing != 0 || process->channel == 0 || process->row.status.sequence == 0)
		return;
	process->syncing = process->row.status.sequence;
	store_after_sync(on_synced, process_retain(process));
}

static void on_write_timer(void *context)
{
	struct process *process = context;
	process->is_gathering = false;
	write_next(process);
}

static void write_later(struct process *process, uint64_t delay_ms)
{
	if (process->write_timer == NULL)
		process->write_timer = timer_new(on_write_timer, process);
	timer_start(process->write_timer, delay_ms);
}

static void publish(struct process *process, struct batch *batch)
{
	struct sandbox *sandbox = process->sandbox;
	size_t stored = batch->data.length;
	metrics_note_progress(&process->row.status, &batch->status);
	process->row.status = batch->status;
	if (batch->trimmed)
		process->row.gap = batch->gap;
	if (batch->writers != NULL)
		process->row.writers = json_incref(batch->writers);
	if (batch->blocked != NULL)
		process->row.blocked = json_incref(batch->blocked);
	if (batch->session_warning != NULL)
		process->row.session_warning = json_incref(batch->session_warning);
	recent_output_add(process, &batch->chunks, &batch->data);
	batch_free(batch);
	sandbox->urgent_bytes -= MIN(sandbox->urgent_bytes, stored);

	if (stored >= GATHER_AFTER_BYTES && process->row.status.state == PROCESS_RUNNING) {
		process->is_gathering = true;
		write_later(process, GATHER_MS);
	}

	waiters_wake(&process->waiters);
	process_acknowledge(process);
	retention_note_stored(stored);
	if (sandbox->link != NULL)
		link_open_window(sandbox->link, stored);
	if (!process->row.status.active)
		process_unlist(process);
}

static void on_batch_written(void *context, const struct error *err)
{
	struct batch *batch = context;
	struct process *process = batch->process;
	batch->with_writer = false;
	if (!process->listed) {
		batch_free(batch);
	} else if (err != NULL) {
		/* The window stays shut meanwhile, so the guest holds what follows. */
		bool is_first = batch == TAILQ_FIRST(&process->batches);
		if (is_first && !batch->has_failed)
			log_error("output_not_stored", "sandbox", process->sandbox->row.id,
				  "process", process->row.id, "error", err->message);
		batch->has_failed |= is_first;
		write_later(process, RETRY_MS);
	} else {
		publish(process, batch);
		write_next(process);
	}
	process_release(process);
}

static void hand_to_writer(struct batch *batch)
{
	struct process *process = process_retain(batch->process);
	batch->sealed = batch->with_writer = true;
	batch->is_ahead = batch != TAILQ_FIRST(&process->batches);
	bool has_no_output = batch->data.length == 0 && batch->link_bytes <= STORE_SMALL_BYTES;
	if (has_no_output)
		store_write(write_batch, on_batch_written, batch);
	else
		store_write_data(batch->link_bytes, process->sandbox->urgent_bytes > 0, write_batch,
				 on_batch_written, batch);
}

static bool may_gather(const struct batch *batch)
{
	return batch->process->is_gathering && batch->status.state == PROCESS_RUNNING &&
	       batch->data.length < GATHER_BYTES && TAILQ_NEXT(batch, entry) == NULL;
}

/* The first batch, or in a flood the second, so that the writer need not wait for the loop between
 * them. Only bulk writes keep their order among themselves. NULL if none may go. */
static struct batch *next_to_write(const struct process *process)
{
	struct batch *first = TAILQ_FIRST(&process->batches);
	if (first == NULL)
		return NULL;
	if (!first->with_writer)
		return may_gather(first) ? NULL : first;
	struct batch *second = TAILQ_NEXT(first, entry);
	bool floods = second != NULL && second->data.length >= BATCH_BYTES &&
		      first->data.length > STORE_SMALL_BYTES && !first->has_failed;
	return floods && !second->with_writer ? second : NULL;
}

static void write_next(struct process *process)
{
	for (struct batch *batch; (batch = next_to_write(process)) != NULL;)
		hand_to_writer(batch);
}

static void write_deferred(void *process)
{
	write_next(process);
	process_release(process);
}

/* Deferred, so that events which arrived together commit together. */
static void write_soon(struct process *process)
{
	if (next_to_write(process) != NULL)
		loop_defer(write_deferred, process_retain(process));
}

void process_hasten_start(struct process *process)
{
	process->start_is_awaited = true;
	write_soon(process);
}

/* Receiving */

static void add_output(struct batch *batch, const struct link_event *event)
{
	struct process_status *status = &batch->status;
	enum log_stream stream = event->kind == EVENT_STDOUT ? STREAM_STDOUT : STREAM_STDERR;
	struct log_chunk *last = chunk_count(batch) == 0 ? NULL
							 : (struct log_chunk *)batch->chunks.data +
								   chunk_count(batch) - 1;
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

	struct batch *batch = open_batch(process);
	bool valid = apply(batch, event);
	if (valid) {
		size_t link_bytes = LINK_HEADER_SIZE + LINK_EVENT_HEADER_SIZE + event->length;
		batch->status.sequence = event->sequence;
		batch->link_bytes += link_bytes;
		process->sandbox->uncommitted_bytes += link_bytes;
		process->received = batch->status;
	}
	if (valid && event->kind == EVENT_STARTED && !process->start_is_awaited)
		write_later(process, START_DELAY_MS);
	else
		write_soon(process);
	if (!valid)
		return fail(err, E_INVALID,
			    "an event of kind %d for process %s is malformed or out of place",
			    event->kind, process->row.id);
	return 0;
}

/* Losing */

void process_lose(struct process *process, const char *reason)
{
	if (!process->received.active)
		return;
	struct batch *batch = open_batch(process);
	struct process_status *status = &batch->status;
	int64_t now = clock_wall_ms();
	if (!process_has_ended(status))
		set_ended(batch, PROCESS_LOST, status->sequence == 0 ? "start_unknown" : reason,
			  now);
	if (status->closed_at == 0) {
		close_log(batch);
		status->cut_short = !process->sandbox->delivered_all;
	}
	status->active = false;
	process->received = *status;
	write_soon(process);
}

void processes_lose_others(struct sandbox *sandbox, const char *reason)
{
	struct process *process;
	TAILQ_FOREACH (process, &sandbox->processes, entry)
		if (strcmp(process->row.epoch, sandbox->epoch) != 0)
			process_lose(process, reason);
}

void processes_discard(struct sandbox *sandbox)
{
	for (struct process *process; (process = TAILQ_FIRST(&sandbox->processes)) != NULL;) {
		for (struct batch *batch = TAILQ_FIRST(&process->batches), *next; batch != NULL;
		     batch = next) {
			next = TAILQ_NEXT(batch, entry);
			if (!batch->with_writer)
				batch_free(batch);
		}
		if (process->write_timer != NULL)
			timer_stop(process->write_timer);
		process_unlist(process);
	}
}
