/* A process's events gather in batches, which commit in order, each its output together with the
 * status that follows from it. process_events.c fills them. */
#pragma once

#include "sessions/process.h"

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

	/* The rest is process_batch.c's. */
	bool sealed; /* the writer has seen it */
	bool with_writer;
	bool is_ahead; /* it went to the writer before the one before it came back */
	bool has_failed;
	bool trimmed;
	struct log_gap gap;
};

/* The one that the next event goes into. */
struct batch *batch_open(struct process *process);
size_t batch_chunk_count(const struct batch *batch);
/* At the end of the loop's turn, so that events which arrived together commit together. */
void batches_write_soon(struct process *process);
void batches_write_later(struct process *process, uint64_t delay_ms);
