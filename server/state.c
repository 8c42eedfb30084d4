#include "server/state.h"

#include "base/fd.h"
#include "base/state_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define LOCK_TRIES 20
#define LOCK_PAUSE_NS 10000000

static char root[PATH_MAX];

char *state_path(const char *name)
{
	return mem_printf("%s/%s", root, name);
}

/* A server that was just killed may hold the lock a moment longer, and so may a CLI that probes it.
 */
static int lock(int fd)
{
	for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) < 0; tries++) {
		if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
			return -1;
		nanosleep(&(struct timespec){.tv_nsec = LOCK_PAUSE_NS}, NULL);
	}
	return 0;
}

static int claim(const char *directory, struct error *err)
{
	if (directory_create(directory, 0700) < 0 || realpath(directory, root) == NULL) {
		fail_errno(err, "cannot use %s as the state directory", directory);
		err->code = E_INTERNAL;
		return -1;
	}
	auto_free char *path = state_path(STATE_LOCK);
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(err, "cannot open %s", path);
	if (lock(fd) < 0)
		return errno != EWOULDBLOCK ? fail_errno(err, "cannot lock %s", path)
					    : fail(err, E_CONFLICT,
						   "another server is using %s; stop it, or choose "
						   "another --state",
						   root);
	/* The pid is only a convenience, and a full disk must not keep the server from starting. */
	if (ftruncate(fd, 0) == 0)
		dprintf(fd, "%d\n", getpid());
	fd_take(&fd);
	state_remove(STATE_URL);
	return 0;
}

const char *state_claim(const char *directory, struct error *err)
{
	return claim(directory, err) < 0 ? NULL : root;
}

int state_write(const char *name, const char *line, bool durable, struct error *err)
{
	auto_free char *path = state_path(name);
	auto_free char *draft = mem_printf("%s.new", path);
	auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0 || dprintf(fd, "%s\n", line) < 0 || (durable && fsync(fd) < 0) ||
	    rename(draft, path) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

void state_remove(const char *name)
{
	auto_free char *path = state_path(name);
	unlink(path);
}
