/* Preloaded into sandbard, this kills it at a chosen step. $CRASH_POINT names a symbolic
 * link to a number; while that exists, steps are counted, and the server dies just before the one
 * of that number. A step is a commit, a rename, a removal, a new directory or a connect. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define NEXT(name) ((typeof(name) *)dlsym(RTLD_NEXT, #name))
#define WAL_FRAME_HEADER_SIZE 24

static atomic_long steps;
static pid_t server;

__attribute__((constructor)) static void note_server(void)
{
	server = getpid();
	unsetenv("LD_PRELOAD");
}

static void step(void)
{
	char number[32] = "";
	const char *path = getenv("CRASH_POINT");
	if (getpid() == server && path != NULL && readlink(path, number, sizeof number - 1) > 0 &&
	    ++steps == strtol(number, NULL, 10))
		kill(server, SIGKILL);
}

/* The header of a commit's last frame has the database's size in its second word. */
ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
	if (n == WAL_FRAME_HEADER_SIZE && memcmp((const char *)buf + 4, "\0\0\0", 4) != 0)
		step();
	return NEXT(pwrite64)(fd, buf, n, offset);
}

int rename(const char *old, const char *new)
{
	step();
	return NEXT(rename)(old, new);
}

int renameat(int oldfd, const char *old, int newfd, const char *new)
{
	step();
	return NEXT(renameat)(oldfd, old, newfd, new);
}

int renameat2(int oldfd, const char *old, int newfd, const char *new, unsigned flags)
{
	step();
	return NEXT(renameat2)(oldfd, old, newfd, new, flags);
}

int unlinkat(int fd, const char *name, int flag)
{
	step();
	return NEXT(unlinkat)(fd, name, flag);
}

int mkdirat(int fd, const char *path, mode_t mode)
{
	step();
	return NEXT(mkdirat)(fd, path, mode);
}

int connect(int fd, __CONST_SOCKADDR_ARG addr, socklen_t len)
{
	step();
	return NEXT(connect)(fd, addr, len);
}
