/* Writing and reading a process's log. */
#pragma once

#include "base/buf.h"
#include "sessions/log_stream.h"

#include <stdbool.h>

struct db;

/* A place in a log, as the bytes of each stream before it. */
struct log_position {
	uint64_t stdout_bytes;
	uint64_t stderr_bytes;
};

/* The position as an offset in one stream, or in the whole log. */
uint64_t log_offset(struct log_position position, enum log_stream stream);

struct log_chunk {
	struct log_position start;
	enum log_stream stream;
	int64_t time;
	size_t size;
};

/* `data` holds the chunks' bytes, one after another. */
void log_append(struct db *db, int64_t process, const struct log_chunk *chunks, size_t count,
		const uint8_t *data);

struct log_span {
	enum log_stream stream;
	size_t length;
};

#define LOG_SLICE_SPANS_MAX 256

/* Consecutive bytes of a log. */
struct log_slice {
	uint64_t start;
	struct buf data;
	struct log_span spans[LOG_SLICE_SPANS_MAX];
	size_t span_count;
};

bool log_slice_has_room(const struct log_slice *slice);
/* Counts in the `length` bytes that follow the slice's data. */
void log_slice_extend(struct log_slice *slice, enum log_stream stream, size_t length);

/* Reads a bounded run of the bytes in [from, to), all of which must have been committed. If the
 * slice starts after `from`, what lies between was dropped. The caller frees its data. */
void log_read(struct db *db, int64_t process, enum log_stream stream, uint64_t from, uint64_t to,
	      struct log_slice *slice);
