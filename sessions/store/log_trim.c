#include "sessions/store/log_trim.h"

#include "sessions/store/db.h"

#include <sys/param.h>

static struct log_gap read_gap(struct db *db, int64_t process)
{
	sqlite3_stmt *row = db_query(db, "SELECT gap_from, gap_to FROM processes WHERE key = ?",
				     DB_INT(process));
	if (!db_next(db, row))
		return (struct log_gap){0};
	return (struct log_gap){db_column_size(row, 0), db_column_size(row, 1)};
}

/* Deletes chunks, each next to the gap or to the one before, that end at or before `until`. */
static struct log_gap widen_gap(struct db *db, int64_t process, struct log_gap gap,
				sqlite3_stmt *chunks, uint64_t until, int64_t *budget)
{
	uint64_t dropped = 0;
	while (*budget > 0 && db_next(db, chunks)) {
		uint64_t offset = db_column_size(chunks, 0);
		uint64_t size = db_column_size(chunks, 1);
		if (offset + size > until)
			break;
		gap.from = gap.from == gap.to ? offset : MIN(gap.from, offset);
		gap.to = MAX(gap.to, offset + size);
		dropped += size;
		*budget -= MAX((int64_t)size, TRIM_ROW_COST);
	}
	sqlite3_reset(chunks);
	if (dropped == 0)
		return gap;
	/* A state holds up to 63 bytes of the log, so it stays only if something follows it. */
	db_run(db,
	       "UPDATE processes SET gap_from = ?1, gap_to = ?2, gap_hash = CASE"
	       " WHEN closed_at > 0 AND ?2 = stdout_bytes + stderr_bytes THEN NULL"
	       " WHEN ?2 = gap_to THEN gap_hash ELSE (SELECT hash FROM chunks WHERE process = ?3"
	       " AND log_offset < ?2 ORDER BY log_offset DESC LIMIT 1) END WHERE key = ?3",
	       DB_INT(gap.from), DB_INT(gap.to), DB_INT(process));
	db_run(db, "DELETE FROM chunks WHERE process = ? AND log_offset >= ? AND log_offset < ?",
	       DB_INT(process), DB_INT(gap.from), DB_INT(gap.to));
	db_run(db, "UPDATE totals SET log_bytes = log_bytes - ?", DB_INT(dropped));
	return gap;
}

struct log_gap log_drop_middle(struct db *db, int64_t process, uint64_t head, uint64_t until,
			       int64_t *budget)
{
	struct log_gap gap = read_gap(db, process);
	sqlite3_stmt *later = db_query(db,
				       "SELECT log_offset, size FROM chunks"
				       " WHERE process = ? AND log_offset >= ? ORDER BY log_offset",
				       DB_INT(process), DB_INT(gap.from == gap.to ? head : gap.to));
	return widen_gap(db, process, gap, later, until, budget);
}

struct log_gap log_drop_all(struct db *db, int64_t process, int64_t *budget)
{
	struct log_gap gap = log_drop_middle(db, process, 0, UINT64_MAX, budget);
	sqlite3_stmt *earlier =
		db_query(db,
			 "SELECT log_offset, size FROM chunks"
			 " WHERE process = ? AND log_offset < ? ORDER BY log_offset DESC",
			 DB_INT(process), DB_INT(gap.from));
	return widen_gap(db, process, gap, earlier, UINT64_MAX, budget);
}

static bool read_log(struct db *db, sqlite3_stmt *row, struct stored_log *log)
{
	if (!db_next(db, row))
		return false;
	log->process = sqlite3_column_int64(row, 0);
	log->closed_at = sqlite3_column_int64(row, 1);
	log->size = db_column_size(row, 2);
	log->sandbox = sqlite3_column_int64(row, 3);
	db_column_copy(row, 4, log->id, sizeof log->id);
	log->kept = log->size - db_column_size(row, 5);
	sqlite3_reset(row);
	return true;
}

#define SELECT_LOG                                                                                 \
	"SELECT key, closed_at, stdout_bytes + stderr_bytes, sandbox, id, gap_to - gap_from FROM " \
	"processes"
#define IS_STORED " gap_to - gap_from < stdout_bytes + stderr_bytes"

bool log_find_oldest_closed(struct db *db, struct stored_log *log)
{
	return read_log(db,
			db_query(db, SELECT_LOG " WHERE closed_at > 0 AND" IS_STORED
						" ORDER BY closed_at LIMIT 1"),
			log);
}

bool log_find_oldest_large_closed(struct db *db, struct stored_log *log)
{
	return read_log(
		db,
		db_query(db, SELECT_LOG
			 " INDEXED BY large_closed_logs WHERE closed_at > 0 AND" IS_STORED
			 " AND stdout_bytes + stderr_bytes > 1048576 ORDER BY closed_at LIMIT 1"),
		log);
}

bool log_find_largest_open(struct db *db, struct stored_log *log)
{
	return read_log(db,
			db_query(db, SELECT_LOG
				 " INDEXED BY active_processes WHERE active AND" IS_STORED
				 " ORDER BY stdout_bytes + stderr_bytes - (gap_to - gap_from)"
				 " DESC LIMIT 1"),
			log);
}

uint64_t log_total_bytes(struct db *db)
{
	return (uint64_t)db_number(db, "SELECT log_bytes FROM totals");
}

uint64_t journal_free_bytes(struct db *db)
{
	return (uint64_t)(db_number(db, "PRAGMA freelist_count") *
			  db_number(db, "PRAGMA page_size"));
}

void journal_shrink(struct db *db)
{
	db_script(db, "PRAGMA incremental_vacuum(128)");
}
