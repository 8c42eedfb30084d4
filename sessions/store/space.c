#include "sessions/store/space.h"

#include "base/disk.h"
#include "base/fd.h"
#include "base/log.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define FLOOR_BYTES (32 * MIB)
#define BALLAST_BYTES (16 * MIB)
#define SLICE_BYTES (256 * KIB)

static int ballast = -1;
static size_t ballast_bytes;

int space_open(const char *database_path, struct error *err)
{
	auto_free char *path = mem_printf("%s-ballast", database_path);
	ballast = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	struct stat status;
	if (ballast < 0 || fstat(ballast, &status) < 0)
		return fail_errno(err, "cannot open %s", path);
	ballast_bytes = (size_t)status.st_size;
	if (disk_free_bytes(ballast) < SLICE_BYTES)
		space_give_up_ballast(SPACE_ALL_BALLAST);
	return 0;
}

void space_close(void)
{
	fd_close(&ballast);
}

/* How much the database's file will grow when the WAL is copied to it. */
static uint64_t growth_to_come(struct db *db)
{
	int64_t size = db_number(db, "PRAGMA page_count") * db_number(db, "PRAGMA page_size");
	struct error err;
	struct stat status;
	if (db_settle(db, &err) < 0 || stat(sqlite3_db_filename(db->sqlite, "main"), &status) < 0)
		return 0;
	return (uint64_t)MAX(size - status.st_size, 0);
}

bool space_is_above_floor(struct db *db, size_t bytes)
{
	/* They are written twice: to the WAL, and from there to the database. */
	return disk_free_bytes(ballast) >= FLOOR_BYTES + growth_to_come(db) + 2 * bytes;
}

bool space_fits_wal(struct db *db)
{
	return disk_free_bytes(ballast) >= growth_to_come(db);
}

bool space_give_up_ballast(enum space_right right)
{
	size_t kept = right == SPACE_ALL_BALLAST ? 0 : BALLAST_BYTES / 2;
	if (right == SPACE_ABOVE_FLOOR || ballast_bytes < kept + SLICE_BYTES ||
	    ftruncate(ballast, (off_t)(ballast_bytes - SLICE_BYTES)) < 0)
		return false;
	if (ballast_bytes == BALLAST_BYTES)
		log_warn("disk_full");
	ballast_bytes -= SLICE_BYTES;
	return true;
}

void space_restore_ballast(void)
{
	if (ballast_bytes >= BALLAST_BYTES)
		return;
	size_t missing = BALLAST_BYTES - ballast_bytes;
	if (disk_free_bytes(ballast) >= missing + BALLAST_BYTES / 2 &&
	    posix_fallocate(ballast, 0, BALLAST_BYTES) == 0)
		ballast_bytes = BALLAST_BYTES;
}
