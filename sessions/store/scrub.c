#include "sessions/store/scrub.h"

#include "sessions/store/db.h"
#include "sessions/store/scrub_page.h"

#define SLICE_PAGES 1024
#define WAL_HEADER_SIZE 32
#define FRAME_HEADER_SIZE 24

static struct {
	uint32_t next_page; /* 0 between passes */
	size_t page_size;
	struct buf rewritten; /* a bit for each page before that one */
} pass;

static void mark_rewritten(uint32_t page)
{
	while (pass.rewritten.length <= page / 8)
		buf_append_u8(&pass.rewritten, 0);
	pass.rewritten.data[page / 8] |= (uint8_t)(1 << page % 8);
}

void scrub_note_commit(struct db *db, int wal_frames)
{
	if (pass.next_page == 0)
		return;
	sqlite3_file *wal = db_wal_file(db);
	for (int64_t frame = wal_frames - 1; frame >= 0; frame--) {
		uint8_t header[8]; /* the page's number; then, but for a commit's last frame, 0 */
		int64_t offset =
			WAL_HEADER_SIZE + frame * (int64_t)(FRAME_HEADER_SIZE + pass.page_size);
		if (wal->pMethods->xRead(wal, header, sizeof header, offset) != SQLITE_OK) {
			pass.next_page = 1;
			return;
		}
		if (frame != wal_frames - 1 && load_u32(header + 4) != 0)
			return;
		if (load_u32(header) < pass.next_page)
			mark_rewritten(load_u32(header));
	}
}

static int scrub_rewritten(struct scrubber *scrubber, struct error *err)
{
	for (uint32_t page = 1; page / 8 < pass.rewritten.length && page <= scrubber->page_count;
	     page++)
		if ((pass.rewritten.data[page / 8] & 1 << page % 8) &&
		    scrub_page(scrubber, page, err) < 0)
			return -1;
	buf_free(&pass.rewritten);
	return 0;
}

static int scrub_onward(struct scrubber *scrubber, struct error *err)
{
	for (int count = 0; count < SLICE_PAGES && pass.next_page <= scrubber->page_count;
	     count++) {
		if (scrub_page(scrubber, pass.next_page, err) < 0)
			return -1;
		pass.next_page++;
	}
	return 0;
}

static bool wal_is_empty(struct db *db)
{
	sqlite3_file *wal = db_wal_file(db);
	sqlite3_int64 size = -1;
	return wal != NULL && wal->pMethods->xFileSize(wal, &size) == SQLITE_OK && size == 0;
}

/* With the WAL empty, the file is the database. The write lock keeps it so: another program could
 * otherwise commit and checkpoint a page between our reading it and our writing it back. */
static bool lock_file(struct db *db)
{
	int status = db_empty_wal(db, SQLITE_CHECKPOINT_TRUNCATE);
	if (status == SQLITE_OK) {
		db_script(db, "BEGIN IMMEDIATE");
		status = wal_is_empty(db) ? SQLITE_OK : SQLITE_BUSY;
	}
	if (status != SQLITE_OK && db->failure.code == E_NONE)
		fail(&db->failure, E_UNAVAILABLE, "cannot empty the journal's WAL: %s",
		     sqlite3_errstr(status));
	return db->failure.code == E_NONE;
}

/* No reader minds a change to bytes that mean nothing, and neither does a crash in mid-write. The
 * file is SQLite's own handle, since closing a second one would drop its locks. */
bool scrub_slice(struct db *db)
{
	if (!lock_file(db))
		return false;
	struct scrubber scrubber = {0};
	sqlite3_file_control(db->sqlite, "main", SQLITE_FCNTL_FILE_POINTER, &scrubber.file);
	bool is_over = false;
	if (scrubber_open(&scrubber, &db->failure) == 0) {
		pass.page_size = scrubber.page_size;
		pass.next_page += pass.next_page == 0;
		is_over = scrub_rewritten(&scrubber, &db->failure) == 0 &&
			  scrub_onward(&scrubber, &db->failure) == 0 &&
			  pass.next_page > scrubber.page_count &&
			  scrubber_sync(&scrubber, &db->failure) == 0;
	}
	scrubber_free(&scrubber);
	sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
	/* Its cached pages would bring the old bytes back. */
	sqlite3_db_release_memory(db->sqlite);
	if (is_over)
		pass.next_page = 0;
	return is_over;
}
