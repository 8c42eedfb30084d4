/* Preloaded into sandbard, this puts each sync of the WAL in a test's hands. While the file
 * $SYNC_GATE.allowed exists, a sync adds a byte to $SYNC_GATE.asked, and then waits until the first
 * file is at least as long as the second. */
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WAL_HEADER_SIZE 32

/* SQLite syncs a new WAL's header too, but that makes no commit safe. */
static bool is_wal_with_commits(int fd)
{
	char link[64];
	char path[PATH_MAX] = "";
	struct stat status;
	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".db-wal") != NULL &&
	       fstat(fd, &status) == 0 && status.st_size > WAL_HEADER_SIZE;
}

static void pass_gate(int fd)
{
	const char *gate = getenv("SYNC_GATE");
	if (gate == NULL || !is_wal_with_commits(fd))
		return;
	char allowed[PATH_MAX];
	char asked[PATH_MAX];
	snprintf(allowed, sizeof allowed, "%s.allowed", gate);
	snprintf(asked, sizeof asked, "%s.asked", gate);
	if (access(allowed, F_OK) < 0)
		return;
	int counter = open(asked, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
	if (counter < 0 || write(counter, "x", 1) != 1)
		abort();
	off_t turn = lseek(counter, 0, SEEK_CUR);
	close(counter);
	for (struct stat status; stat(allowed, &status) == 0 && status.st_size < turn;)
		usleep(1000);
}

int fsync(int fd)
{
	pass_gate(fd);
	return (int)syscall(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
	pass_gate(fildes);
	return (int)syscall(SYS_fdatasync, fildes);
}
