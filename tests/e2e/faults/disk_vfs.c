/* Preloaded into sandbard, this becomes SQLite's default VFS. The real files then stand for the
 * kernel's cache, and a trace tells what would be on the disk. disk_trace.h has its controls. */
#include "tests/e2e/faults/disk_trace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define WAL_HEADER_SIZE 32
#define CHECKPOINT_LOCK 1

/* It follows the real VFS's sqlite3_file in memory. */
struct shim {
	sqlite3_io_methods methods;
	const sqlite3_io_methods *real;
	enum disk_file file;
	bool is_checkpointing;
	unsigned failures_told;
};

static sqlite3_vfs *real_vfs;
static int controls;
static int trace;
/* Linux tells each open file of a failed sync, once. */
static unsigned failures[DISK_FILES];
/* Keeps the trace in the order of the changes. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct shim *shim_of(sqlite3_file *file)
{
	return (struct shim *)((char *)file + real_vfs->szOsFile);
}

static bool is_set(const char *control)
{
	return faccessat(controls, control, F_OK, 0) == 0;
}

static void record(enum disk_action action, enum disk_file file, int64_t offset, const void *data,
		   size_t length)
{
	struct disk_record head = {action, file, (uint32_t)length, (uint64_t)offset};
	struct iovec parts[] = {{&head, sizeof head}, {(void *)data, length}};
	if (writev(trace, parts, 2) != (ssize_t)(sizeof head + length))
		abort();
	static long counted;
	char number[32] = "";
	if (readlinkat(controls, DISK_DIE_AFTER, number, sizeof number - 1) > 0 &&
	    ++counted >= strtol(number, NULL, 10))
		kill(getpid(), SIGKILL);
}

/* Returns the file's new length. */
static off_t add_byte(const char *control)
{
	int fd = openat(controls, control, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0 || write(fd, "x", 1) != 1)
		abort();
	off_t length = lseek(fd, 0, SEEK_CUR);
	close(fd);
	return length;
}

static ssize_t pwrite_perhaps_short(int fd, const void *data, size_t length, off64_t offset)
{
	return pwrite64(fd, data, is_set(DISK_SHORT_WRITES) ? length / 3 + 1 : length, offset);
}

static int write_file(sqlite3_file *file, const void *data, int length, sqlite3_int64 offset)
{
	struct shim *shim = shim_of(file);
	bool fails = is_set(DISK_FAIL_WRITES);
	length = fails ? length / 2 : length;
	pthread_mutex_lock(&lock);
	if (shim->real->xWrite(file, data, length, offset) != SQLITE_OK)
		abort();
	record(DISK_WRITE, shim->file, offset, data, (size_t)length);
	pthread_mutex_unlock(&lock);
	errno = EIO;
	return fails ? SQLITE_IOERR_WRITE : SQLITE_OK;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size)
{
	pthread_mutex_lock(&lock);
	int status = shim_of(file)->real->xTruncate(file, size);
	record(DISK_TRUNCATE, shim_of(file)->file, size, NULL, 0);
	pthread_mutex_unlock(&lock);
	return status;
}

static void await_turn_to_sync(void)
{
	if (!is_set(DISK_SYNCS_ALLOWED))
		return;
	off_t turn = add_byte(DISK_SYNCS_ASKED);
	for (struct stat status;
	     fstatat(controls, DISK_SYNCS_ALLOWED, &status, 0) == 0 && status.st_size < turn;)
		usleep(1000);
}

static int sync_file(sqlite3_file *file, int flags)
{
	struct shim *shim = shim_of(file);
	sqlite3_int64 size = 0;
	shim->real->xFileSize(file, &size);
	/* SQLite syncs a new WAL's header too, but that makes no commit safe. */
	bool has_content = size > WAL_HEADER_SIZE;
	if (shim->file == DISK_WAL && has_content)
		await_turn_to_sync();
	const char *failure = shim->file == DISK_WAL ? DISK_FAIL_WAL_SYNC : DISK_FAIL_DB_SYNC;
	pthread_mutex_lock(&lock);
	failures[shim->file] += has_content && unlinkat(controls, failure, 0) == 0;
	bool fails = shim->failures_told != failures[shim->file];
	shim->failures_told = failures[shim->file];
	record(fails ? DISK_FAILED_SYNC : DISK_SYNC, shim->file, 0, NULL, 0);
	pthread_mutex_unlock(&lock);
	/* A sync takes time, and does not cover what other threads write meanwhile. */
	usleep(500);
	errno = EIO;
	return fails ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int lock_wal(sqlite3_file *file, int first, int count, int flags)
{
	int status = shim_of(file)->real->xShmLock(file, first, count, flags);
	if (first == CHECKPOINT_LOCK && status == SQLITE_OK)
		shim_of(file)->is_checkpointing = flags & SQLITE_SHM_LOCK;
	return status;
}

/* A checkpoint calls this once it has read the WAL's length. */
static int unfetch(sqlite3_file *file, sqlite3_int64 offset, void *page)
{
	if (shim_of(file)->is_checkpointing && is_set(DISK_HOLD_CHECKPOINT))
		for (add_byte(DISK_CHECKPOINT_HELD); is_set(DISK_HOLD_CHECKPOINT);)
			usleep(1000);
	return shim_of(file)->real->xUnfetch(file, offset, page);
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags,
		     int *out_flags)
{
	int status = real_vfs->xOpen(real_vfs, name, file, flags, out_flags);
	if (status != SQLITE_OK || !(flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL)))
		return status;
	struct shim *shim = shim_of(file);
	*shim = (struct shim){.methods = *file->pMethods,
			      .real = file->pMethods,
			      .file = flags & SQLITE_OPEN_WAL ? DISK_WAL : DISK_DB};
	shim->methods.xWrite = write_file;
	shim->methods.xTruncate = truncate_file;
	shim->methods.xSync = sync_file;
	shim->methods.xShmLock = lock_wal;
	shim->methods.xUnfetch = unfetch;
	file->pMethods = &shim->methods;
	return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *vfs, const char *name, int sync_directory)
{
	pthread_mutex_lock(&lock);
	int status = real_vfs->xDelete(real_vfs, name, sync_directory);
	if (sqlite3_strglob("*-wal", name) == 0)
		record(DISK_TRUNCATE, DISK_WAL, 0, NULL, 0);
	pthread_mutex_unlock(&lock);
	return status;
}

__attribute__((constructor)) static void become_default(void)
{
	static sqlite3_vfs vfs;
	unsetenv("LD_PRELOAD");
	const char *directory = getenv("SIMULATED_DISK");
	if (directory == NULL)
		abort();
	controls = open(directory, O_PATH | O_CLOEXEC);
	trace = openat(controls, DISK_TRACE, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	real_vfs = sqlite3_vfs_find(NULL);
	real_vfs->xSetSystemCall(real_vfs, "pwrite64", (sqlite3_syscall_ptr)pwrite_perhaps_short);
	vfs = *real_vfs;
	vfs.zName = "simulated";
	vfs.szOsFile += (int)sizeof(struct shim);
	vfs.xOpen = open_file;
	vfs.xDelete = delete_file;
	sqlite3_vfs_register(&vfs, true);
}
