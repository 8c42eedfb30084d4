#include "guest/serial/saver.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "guest/serial/acceptor.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *image_directory;
static char **command;

static int save(int order, struct error *err)
{
	auto_fd int directory = open(image_directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 || mkdirat(directory, "new", 0700) < 0)
		return fail_errno(err, "cannot create %s/new", image_directory);
	pid_t pid = spawn(&(struct spawn){.argv = (const char *const *)command,
					  .fds = (int[]){-1, -1, order},
					  .fd_count = 3},
			  err);
	if (pid < 0)
		return -1;
	int status = 0;
	if (waitpid(pid, &status, 0) < 0 || status != 0)
		return fail(err, E_UNAVAILABLE, "%s could not save the memory", command[0]);
	/* The whole file system, since the image is of no use without the sandbox's files. */
	if (syncfs(directory) < 0 || renameat(directory, "new", directory, "image") < 0 ||
	    fsync(directory) < 0)
		return fail_errno(err, "cannot store the image of the memory");
	return 0;
}

/* It blocks the holder, so that nothing enters the line meanwhile. */
static void take_order(struct watch *watch)
{
	auto_fd int order = acceptor_take(watch, SOCK_CLOEXEC);
	char byte;
	/* If its server is gone, the next one may be talking to the guest already. */
	if (order < 0 || recv(order, &byte, 1, MSG_DONTWAIT) == 0)
		return;
	struct error err;
	if (save(order, &err) == 0)
		exit(EXIT_SUCCESS);
	fprintf(stderr, "%s\n", err.message);
}

void saver_start(int fd, const char *directory, char **argv)
{
	static struct acceptor orders = {.watch.ready = take_order};
	image_directory = directory;
	command = argv;
	orders.watch.fd = fd;
	watch_set(&orders.watch, EPOLLIN);
}
