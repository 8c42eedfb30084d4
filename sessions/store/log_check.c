#include "sessions/store/log_check.h"

#include "sessions/store/db.h"
#include "sessions/store/log_encoding.h"
#include "sessions/store/log_hash.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define ROW_COST ((int64_t)KIB)

/* Where a chunk starts, from its log_offset, stream and stream_offset. */
static struct log_position start_of(sqlite3_stmt *chunk)
{
	uint64_t own = db_column_size(chunk, 2);
	uint64_t other = db_column_size(chunk, 0) - own;
	return sqlite3_column_int64(chunk, 1) == STREAM_STDOUT ? (struct log_position){own, other}
							       : (struct log_position){other, own};
}

static struct log_position end_of(sqlite3_stmt *chunk)
{
	struct log_position end = start_of(chunk);
	*(sqlite3_column_int64(chunk, 1) == STREAM_STDOUT ? &end.stdout_bytes
							  : &end.stderr_bytes) +=
		db_column_size(chunk, 3);
	return end;
}

static bool is_same(struct log_position one, struct log_position other)
{
	return one.stdout_bytes == other.stdout_bytes && one.stderr_bytes == other.stderr_bytes;
}

static bool matches_hash(sqlite3_stmt *chunk, struct log_hash *hash)
{
	struct stored_chunk encoded = {.encoding = sqlite3_column_int64(chunk, 6),
				       .bytes = sqlite3_column_blob(chunk, 4),
				       .length = (size_t)sqlite3_column_bytes(chunk, 4)};
	auto_buf struct buf data = {0};
	if (!chunk_decode(encoded, sqlite3_column_int64(chunk, 3), &data))
		return false;
	int64_t stream = sqlite3_column_int64(chunk, 1);
	log_hash_add(hash, data.data, data.length);
	struct saved_hash saved = log_hash_save(hash);
	const void *stored = sqlite3_column_blob(chunk, 5);
	return (stream == STREAM_STDOUT || stream == STREAM_STDERR) &&
	       (size_t)sqlite3_column_bytes(chunk, 5) == saved.length &&
	       memcmp(stored, saved.bytes, saved.length) == 0;
}

/* Checks chunks that follow one another up to `end`. */
static int check_run(struct db *db, const struct audited_log *log, uint64_t *offset, uint64_t end,
		     int64_t *budget, struct error *err)
{
	struct log_hash hash;
	log_hash_at(db, log->process, *offset, &hash);
	/* It begins with the chunk before, which tells how far each stream has come. */
	sqlite3_stmt *chunks = db_query(
		db,
		"SELECT log_offset, stream, stream_offset, size, data, hash, encoding FROM chunks"
		" WHERE process = ?1 AND log_offset >= (SELECT coalesce(max(log_offset), 0)"
		" FROM chunks WHERE process = ?1 AND log_offset < ?2) ORDER BY log_offset",
		DB_INT(log->process), DB_INT(*offset));
	struct log_position position = {0};
	for (bool is_first = true; *offset<end && * budget> 0; is_first = false) {
		bool found = db_next(db, chunks);
		uint64_t start = found ? db_column_size(chunks, 0) : UINT64_MAX;
		if (start > *offset)
			return fail(err, E_CONFLICT, "lacks the bytes at offset %" PRIu64, *offset);
		bool follows_gap = start > 0 && start == log->gap.to;
		if (start == *offset || !is_first) {
			if (start != *offset || !matches_hash(chunks, &hash) ||
			    !(follows_gap || is_same(start_of(chunks), position)))
				return fail(err, E_CONFLICT,
					    "was changed in the %d bytes at offset %" PRIu64,
					    sqlite3_column_int(chunks, 3), start);
			*offset += db_column_size(chunks, 3);
			*budget -= sqlite3_column_int64(chunks, 3) + ROW_COST;
		}
		position = end_of(chunks);
	}
	bool overlaps = db_next(db, chunks) && db_column_size(chunks, 0) < *offset;
	if (*offset > end || overlaps ||
	    (*offset == log_offset(log->size, STREAM_BOTH) && !is_same(position, log->size)))
		return fail(err, E_CONFLICT, "was changed before offset %" PRIu64, *offset);
	return 0;
}

static bool has_chunk_within(struct db *db, int64_t process, int64_t from, int64_t to)
{
	return db_number(db,
			 "SELECT 1 FROM chunks WHERE process = ? AND log_offset >= ?"
			 " AND log_offset < ?",
			 DB_INT(process), DB_INT(from), DB_INT(to)) != 0;
}

/* Each chunk of a run starts where the one before it ended, so any other is outside the runs. */
static bool has_stray_chunk(struct db *db, const struct audited_log *log, uint64_t size)
{
	return has_chunk_within(db, log->process, INT64_MIN, 0) ||
	       has_chunk_within(db, log->process, (int64_t)log->gap.from, (int64_t)log->gap.to) ||
	       has_chunk_within(db, log->process, (int64_t)size, INT64_MAX);
}

int log_check(struct db *db, const struct audited_log *log, uint64_t *offset, int64_t *budget,
	      struct error *err)
{
	uint64_t size = log_offset(log->size, STREAM_BOTH);
	*budget -= ROW_COST;
	if (has_stray_chunk(db, log, size))
		return fail(err, E_CONFLICT, "has bytes that its process did not write");
	while (*offset<size && * budget> 0) {
		if (*offset >= log->gap.from && *offset < log->gap.to)
			*offset = log->gap.to;
		else if (check_run(db, log, offset, *offset < log->gap.from ? log->gap.from : size,
				   budget, err) < 0)
			return -1;
	}
	return 0;
}
