/* A cache of the output that was committed last, for the logs that are being read. It spares a
 * reader who keeps up the trip to the journal. It is bounded for all logs together, and holds
 * nothing that the journal does not. */
#pragma once

#include "sessions/store/log_rows.h"

struct process;

/* Call it after the commit. It may take the buffers: one of struct log_chunk, and their bytes. */
void recent_output_add(const struct process *process, struct buf *chunks, struct buf *data);
/* Like log_read, if the byte at `from` is cached. The slice's data is lent until the next add or
 * forget. */
bool recent_output_read(const struct process *process, enum log_stream stream, uint64_t from,
			uint64_t to, struct log_slice *slice);
void recent_output_forget(const struct process *process);
