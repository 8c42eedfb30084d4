#include "sessions/store/log_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/log_encoding.h"
#include "sessions/store/log_hash.h"

#include <inttypes.h>
#include <string.h>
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
		uint8_t room[CHUNK_BYTES_MAX];
		struct stored_chunk stored = chunk_encode(data + total, chunk->size, room);
		db_run(db,
		       "INSERT INTO chunks (process, log_offset, stream, stream_offset, time, size,"
		       " encoding, data, hash) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		       DB_INT(process), DB_INT(log_offset(chunk->start, STREAM_BOTH)),
		       DB_INT(chunk->stream), DB_INT(log_offset(chunk->start, chunk->stream)),
		       DB_INT(chunk->time), DB_INT(chunk->size), DB_INT(stored.encoding),
		       DB_BLOB(stored.bytes, stored.length), DB_BLOB(saved.bytes, saved.length));
		total += chunk->size;
	}
	if (total > 0)
		db_run(db, "UPDATE totals SET log_bytes = log_bytes + ?", DB_INT(total));
}

/* The chunks before `to`, beginning with the last one that starts at or before `from`. */
static sqlite3_stmt *find_chunks(struct db *db, int64_t process, enum log_stream stream,
				 uint64_t from, uint64_t to)
{
	if (stream == STREAM_BOTH)
		return db_query(
			db,
			"SELECT log_offset, stream, size, encoding, data FROM chunks WHERE process "
			"= ?1"
			" AND log_offset >= (SELECT coalesce(max(log_offset), 0) FROM chunks"
			" WHERE process = ?1 AND log_offset <= ?2)"
			" AND log_offset < ?3 ORDER BY log_offset",
			DB_INT(process), DB_INT(from), DB_INT(to));
	return db_query(
		db,
		"SELECT stream_offset, stream, size, encoding, data FROM chunks WHERE process = ?1"
		" AND stream = ?4 AND stream_offset >= (SELECT coalesce(max(stream_offset), 0)"
		" FROM chunks WHERE process = ?1 AND stream = ?4 AND stream_offset <= ?2)"
		" AND stream_offset < ?3 ORDER BY stream_offset",
		DB_INT(process), DB_INT(from), DB_INT(to), DB_INT(stream));
}

bool log_slice_has_room(const struct log_slice *slice)
{
	return slice->data.length < SLICE_BYTES && slice->span_count < LOG_SLICE_SPANS_MAX;
}

void log_slice_extend(struct log_slice *slice, enum log_stream stream, size_t length)
{
	if (slice->span_count == 0 || slice->spans[slice->span_count - 1].stream != stream)
		slice->spans[slice->span_count++] = (struct log_span){.stream = stream};
	slice->spans[slice->span_count - 1].length += length;
	slice->data.length += length;
}

/* Adds `length` bytes of the row's chunk, from `skip` on. */
static bool add_bytes(struct log_slice *slice, sqlite3_stmt *row, size_t skip, size_t length)
{
	struct buf *data = &slice->data;
	size_t before = data->length;
	struct stored_chunk stored = {.encoding = sqlite3_column_int64(row, 3),
				      .bytes = sqlite3_column_blob(row, 4),
				      .length = (size_t)sqlite3_column_bytes(row, 4)};
	if (!chunk_decode(stored, sqlite3_column_int64(row, 2), data))
		return false;
	if (skip > 0)
		memmove(data->data + before, data->data + before + skip, length);
	data->length = before;
	log_slice_extend(slice, (enum log_stream)sqlite3_column_int(row, 1), length);
	return true;
}

void log_read(struct db *db, int64_t process, enum log_stream stream, uint64_t from, uint64_t to,
	      struct log_slice *slice)
{
	slice->start = to;
	slice->data = (struct buf){0};
	slice->span_count = 0;
	/* Growing step by step would copy it as often. */
	if (to > from + CHUNK_BYTES_MAX)
		buf_reserve(&slice->data, MIN(to - from, SLICE_BYTES) + CHUNK_BYTES_MAX);

	sqlite3_stmt *rows = find_chunks(db, process, stream, from, to);
	for (int count = 0; count < SLICE_ROWS && log_slice_has_room(slice) && db_next(db, rows);
	     count++) {
		uint64_t offset = db_column_size(rows, 0);
		uint64_t first = MAX(offset, from);
		uint64_t size = db_column_size(rows, 2);
		uint64_t end = MIN(offset + size, to);
		/* The first chunk may end before `from`. One of no size is damaged. */
		if (end <= first && size > 0)
			continue;
		if (slice->data.length == 0)
			slice->start = first;
		else if (first != slice->start + slice->data.length)
			break;
		if (!add_bytes(slice, rows, first - offset, end - first))
			fail(&db->failure, E_INTERNAL,
			     "the journal failed: the output at offset %" PRIu64 " is damaged",
			     offset);
	}
}
