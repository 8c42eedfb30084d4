#include "sessions/process_batch.h"

#include "base/log.h"
#include "sessions/audit/processes.h"
#include "sessions/link/link.h"
#include "sessions/metrics/metrics.h"
#include "sessions/recent_output.h"
#include "sessions/retention.h"
#include "sessions/shell/state.h"
#include "sessions/store/resize_rows.h"
#include "sessions/store/session_rows.h"
#include "sessions/store/store.h"

#include <sys/param.h>

#define BATCH_BYTES MIB
#define BATCH_RECORDS 1024
#define RETRY_MS 500
/* A commit writes several pages however little it holds, and a terminal gives 4 KiB at a time. So
 * after a commit that is more than an echo, output gathers for a moment. */
#define GATHER_AFTER_BYTES KIB
#define GATHER_BYTES (128 * KIB)
#define GATHER_MS 2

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

size_t batch_chunk_count(const struct batch *batch)
{
	return batch->chunks.length / sizeof(struct log_chunk);
}

static size_t resize_count(const struct batch *batch)
{
	return batch->resizes.length / sizeof(struct log_resize);
}

struct batch *batch_open(struct process *process)
{
	struct batch *batch = TAILQ_LAST(&process->batches, batches);
	if (batch != NULL && !batch->sealed && batch->data.length < BATCH_BYTES &&
	    batch_chunk_count(batch) + resize_count(batch) < BATCH_RECORDS)
		return batch;
	batch = mem_alloc(sizeof *batch);
	batch->process = process;
	batch->before = batch->status = process->received;
	TAILQ_INSERT_TAIL(&process->batches, batch, entry);
	return batch;
}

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
	log_append(db, key, (const struct log_chunk *)batch->chunks.data, batch_chunk_count(batch),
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

void batches_write_later(struct process *process, uint64_t delay_ms)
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
		batches_write_later(process, GATHER_MS);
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
		batches_write_later(process, RETRY_MS);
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

void batches_write_soon(struct process *process)
{
	if (next_to_write(process) != NULL)
		loop_defer(write_deferred, process_retain(process));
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
