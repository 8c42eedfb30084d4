#include "guest/serial/holder.h"

#include "base/spawn.h"
#include "guest/children.h"
#include "guest/loop.h"
#include "guest/serial/bridge.h"

#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LISTEN_FD 3

static void accept_connection(struct watch *watch)
{
	int fd = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd >= 0)
		bridge_open(fd);
}

static void program_ended(struct child *child, const siginfo_t *status)
{
	exit(EXIT_FAILURE);
}

static const char *die_with_holder(void *holder)
{
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != *(pid_t *)holder)
		return "tie it to its holder";
	return NULL;
}

static int start(char **argv, struct error *err)
{
	static struct child program = {.ended = program_ended};
	static struct watch listener = {.fd = LISTEN_FD, .ready = accept_connection};
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot make a serial line");
	if (loop_init(err) < 0 || children_init(err) < 0)
		return -1;
	pid_t self = getpid();
	pid_t pid = spawn(&(struct spawn){.argv = (const char *const *)argv,
					  .fds = (int[]){ends[1], ends[1], STDERR_FILENO},
					  .fd_count = 3,
					  .prepare = die_with_holder,
					  .context = &self},
			  err);
	close(ends[1]);
	if (pid < 0)
		return -1;
	child_watch(&program, pid);
	watch_set(&listener, EPOLLIN);
	return bridge_start(ends[0], NULL, err);
}

int holder_main(char **argv)
{
	char byte;
	struct error err;
	signal(SIGPIPE, SIG_IGN);
	if (read(STDIN_FILENO, &byte, 1) != 1)
		return EXIT_FAILURE;
	if (start(argv, &err) < 0) {
		fprintf(stderr, "%s\n", err.message);
		return EXIT_FAILURE;
	}
	for (;;)
		loop_run_once();
}
