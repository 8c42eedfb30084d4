#include "sessions/store/vfs.h"

#include "base/log.h"
#include "sessions/store/db.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

/* The WAL's locks, as its file format numbers them. */
#define CHECKPOINT_LOCK 1
#define FIRST_READER_LOCK 4
#define READER_LOCKS 4
/* SQLite's own layer takes less than 128 KiB in one write. */
#define PIECE_SIZE (64 * KIB)

/* It follows the lower layer's sqlite3_file in memory. */
struct layer {
	sqlite3_io_methods methods;
	const sqlite3_io_methods *lower;
	bool is_checkpointing;
};

static sqlite3_vfs *lower_vfs;
static atomic_bool has_failed;

static struct layer *layer_of(sqlite3_file *file)
{
	return (struct layer *)((char *)file + lower_vfs->szOsFile);
}

static int read_file(sqlite3_file *file, void *data, int length, sqlite3_int64 offset)
{
	return has_failed ? SQLITE_IOERR_FSYNC
			  : layer_of(file)->lower->xRead(file, data, length, offset);
}

static int write_file(sqlite3_file *file, const void *data, int length, sqlite3_int64 offset)
{
	return has_failed ? SQLITE_IOERR_FSYNC
			  : layer_of(file)->lower->xWrite(file, data, length, offset);
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
	return has_failed ? SQLITE_IOERR_FSYNC : layer_of(file)->lower->xTruncate(file, size);
}

static int sync_file(sqlite3_file *file, int flags)
{
	if (!has_failed && layer_of(file)->lower->xSync(file, flags) != SQLITE_OK &&
	    !atomic_exchange(&has_failed, true))
		log_error("journal_sync_failed", "error", strerror(errno));
	return has_failed ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

/* To start the WAL over, a commit takes all the readers' locks. If it is told that they are busy,
 * it appends instead. */
static int lock_wal(sqlite3_file *file, int first, int count, int flags)
{
	struct layer *layer = layer_of(file);
	bool starts_over =
		first == FIRST_READER_LOCK && count == READER_LOCKS && !layer->is_checkpointing;
	bool locks = flags & SQLITE_SHM_LOCK;
	int status = SQLITE_OK;
	if (starts_over && locks &&
	    (status = layer->lower->xShmLock(file, CHECKPOINT_LOCK, 1, flags)) != SQLITE_OK)
		return status;
	status = layer->lower->xShmLock(file, first, count, flags);
	if (starts_over && (!locks || status != SQLITE_OK))
		layer->lower->xShmLock(file, CHECKPOINT_LOCK, 1,
				       SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
	if (first == CHECKPOINT_LOCK && status == SQLITE_OK)
		layer->is_checkpointing = locks;
	return status;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
		     int *out_flags)
{
	int status = lower_vfs->xOpen(lower_vfs, name, file, flags, out_flags);
	if (status != SQLITE_OK)
		return status;
	struct layer *layer = layer_of(file);
	*layer = (struct layer){.methods = *file->pMethods, .lower = file->pMethods};
	layer->methods.xRead = read_file;
	layer->methods.xWrite = write_file;
	layer->methods.xTruncate = truncate_file;
	layer->methods.xSync = sync_file;
	layer->methods.xShmLock = lock_wal;
	file->pMethods = &layer->methods;
	return SQLITE_OK;
}

void vfs_register(void)
{
	static sqlite3_vfs vfs;
	lower_vfs = sqlite3_vfs_find(NULL);
	vfs = *lower_vfs;
	vfs.zName = "sandbar";
	vfs.szOsFile += (int)sizeof(struct layer);
	vfs.xOpen = open_file;
	sqlite3_vfs_register(&vfs, true);
}

bool vfs_has_failed(void)
{
	return has_failed;
}

static int write_again(sqlite3_file *file)
{
	auto_free uint8_t *piece = mem_resize(NULL, PIECE_SIZE);
	sqlite3_int64 size = 0;
	int status = file->pMethods->xFileSize(file, &size);
	for (int64_t offset = 0; status == SQLITE_OK && offset < size; offset += PIECE_SIZE) {
		int length = (int)MIN(size - offset, (int64_t)PIECE_SIZE);
		status = file->pMethods->xRead(file, piece, length, offset);
		if (status == SQLITE_OK)
			status = file->pMethods->xWrite(file, piece, length, offset);
	}
	/* A copy-on-write file system needs room for this, and a full one must still be served. */
	if (size > 0 && (status == SQLITE_OK || status == SQLITE_FULL))
		status = file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
	return status;
}

void vfs_secure_wal(struct db *db)
{
	/* Keeps another program from writing between our read and our write. */
	db_script(db, "BEGIN IMMEDIATE");
	if (db->failure.code != E_NONE)
		return;
	sqlite3_file *wal = db_wal_file(db);
	if (wal != NULL && write_again(wal) != SQLITE_OK) {
		fail(&db->failure, E_UNAVAILABLE,
		     "cannot write and sync the journal (%s); check the disk", strerror(errno));
		has_failed = true;
	}
	db_script(db, "ROLLBACK");
}
