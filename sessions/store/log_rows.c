#include "sessions/store/log_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/log_hash.h"

#include <sys/param.h>

#define SLICE_BYTES (256 * KIB)
#define SLICE_ROWS 4096

uint64_t log_offset(struct log_position position, enum log_stream stream)
{
	return (stream != STREAM_STDERR ? position.stdout_bytes : 0) +
	       (stream != STREAM_STDOUT ? position.stderr_bytes : 0);
}

void log_append(struct db *db, int64_t process, const struct log_chunk *chunks, size_t count,
		const uint8_t *data)
{
	struct log_hash hash;
	bool is_audited = count > 0 && db_number(db, "SELECT event FROM processes WHERE key = ?",
						 DB_INT(process)) != 0;
	if (is_audited)
		log_hash_at(db, process, log_offset(chunks->start, STREAM_BOTH), &hash);
	size_t total = 0;
	for (const struct log_chunk *chunk = chunks; chunk < chunks + count; chunk++) {
		struct saved_hash saved = {0};
		if (is_audited) {
			log_hash_add(&hash, data + total, chunk->size);
			saved = log_hash_save(&hash);
		}
		db_run(db,
		       "INSERT INTO chunks (process, log_offset, stream, stream_offset, time, size,"
		       " encoding, data, hash) VALUES (?, ?, ?, ?, ?, ?, 0, ?, ?)",
		       DB_INT(process), DB_INT(log_offset(chunk->start, STREAM_BOTH)),
		       DB_INT(chunk->stream), DB_INT(log_offset(chunk->start, chunk->stream)),
		       DB_INT(chunk->time), DB_INT(chunk->size), DB_BLOB(data + total, chunk->size),
		       DB_BLOB(saved.bytes, saved.length));
		total += chunk->size;
	}
	if (total > 0)
		db_run(db, "UPDATE totals SET log_bytes = log_bytes + ?", DB_INT(total));
}

void log_add_resize(struct db *db, int64_t process, const struct log_resize *resize)
{
	db_run(db, "INSERT OR REPLACE INTO resizes VALUES (?, ?, ?, ?)", DB_INT(process),
	       DB_INT(resize->offset), DB_INT(resize->rows), DB_INT(resize->cols));
}

/* The chunks before `to`, beginning with the last one that starts at or before `from`. */
static sqlite3_stmt *find_chunks(struct db *db, int64_t process, enum log_stream stream,
				 uint64_t from, uint64_t to)
{
	if (stream == STREAM_BOTH)
		return db_query(
			db,
			"SELECT log_offset, stream, data FROM chunks WHERE process = ?1"
			" AND log_offset >= (SELECT coalesce(max(log_offset), 0) FROM chunks"
			" WHERE process = ?1 AND log_offset <= ?2)"
			" AND log_offset < ?3 ORDER BY log_offset",
			DB_INT(process), DB_INT(from), DB_INT(to));
	return db_query(
		db,
		"SELECT stream_offset, stream, data FROM chunks WHERE process = ?1"
		" AND stream = ?4 AND stream_offset >= (SELECT coalesce(max(stream_offset), 0)"
		" FROM chunks WHERE process = ?1 AND stream = ?4 AND stream_offset <= ?2)"
		" AND stream_offset < ?3 ORDER BY stream_offset",
		DB_INT(process), DB_INT(from), DB_INT(to), DB_INT(stream));
}

static void add_bytes(struct log_slice *slice, enum log_stream stream, const uint8_t *data,
		      size_t length)
{
	if (slice->span_count == 0 || slice->spans[slice->span_count - 1].stream != stream)
		slice->spans[slice->span_count++] = (struct log_span){.stream = stream};
	slice->spans[slice->span_count - 1].length += length;
	buf_append(&slice->data, data, length);
}

void log_read(struct db *db, int64_t process, enum log_stream stream, uint64_t from, uint64_t to,
	      struct log_slice *slice)
{
	slice->start = to;
	slice->data = (struct buf){0};
	slice->span_count = 0;

	sqlite3_stmt *rows = find_chunks(db, process, stream, from, to);
	for (int count = 0; count < SLICE_ROWS && slice->data.length < SLICE_BYTES &&
			    slice->span_count < LOG_SLICE_SPANS_MAX && db_next(db, rows);
	     count++) {
		uint64_t offset = (uint64_t)sqlite3_column_int64(rows, 0);
		const uint8_t *data = sqlite3_column_blob(rows, 2);
		uint64_t first = MAX(offset, from);
		uint64_t end = MIN(offset + (uint64_t)sqlite3_column_bytes(rows, 2), to);
		if (end <= first)
			continue;
		if (slice->data.length == 0)
			slice->start = first;
		else if (first != slice->start + slice->data.length)
			break;
		add_bytes(slice, (enum log_stream)sqlite3_column_int(rows, 1),
			  data + (first - offset), end - first);
	}
}
