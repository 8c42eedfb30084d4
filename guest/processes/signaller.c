#include "guest/processes/signaller.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct request {
	char signal;
	char echo;
};

static bool passes_interrupt_on(void)
{
	auto_fd int master = -1;
	auto_fd int slave = -1;
	char got = 0;
	return openpty(&master, &slave, NULL, NULL, NULL) == 0 && fd_set_nonblocking(slave) == 0 &&
	       write(master, (char[]){CINTR, '\n'}, 2) == 2 && read(slave, &got, 1) == 1 &&
	       got == CINTR;
}

bool signaller_is_needed(void)
{
	static int needed = -1;
	if (needed < 0)
		needed = passes_interrupt_on();
	return needed;
}

/* It keeps the keeper's mask, which blocks every signal. */
__attribute__((noreturn)) static void serve(int slave, int requests)
{
	prctl(PR_SET_NAME, "sandbar-tty");
	if (setpgid(0, 0) < 0 || dup2(requests, STDIN_FILENO) < 0 || dup2(slave, STDOUT_FILENO) < 0)
		_exit(EXIT_FAILURE);
	close_descriptors_from(STDERR_FILENO);
	for (struct request request;
	     read(STDIN_FILENO, &request, sizeof request) == sizeof request;) {
		struct pollfd room = {.fd = STDOUT_FILENO, .events = POLLOUT};
		if (request.echo != 0 && poll(&room, 1, 0) > 0)
			fd_write_all(STDOUT_FILENO, (char[]){'^', (char)(request.echo ^ '@')}, 2);
		pid_t foreground = tcgetpgrp(STDOUT_FILENO);
		if (foreground > 1)
			kill(-foreground, request.signal);
	}
	_exit(EXIT_SUCCESS);
}

/* A grandchild, so that the leader starts with no children. */
int signaller_start(int slave, int requests)
{
	if (ioctl(slave, TIOCSCTTY, 0) < 0)
		return -1;
	pid_t child = fork();
	if (child == 0) {
		if (fork() == 0)
			serve(slave, requests);
		_exit(EXIT_SUCCESS);
	}
	return child < 0 || waitpid(child, NULL, 0) < 0 ? -1 : 0;
}

void signaller_ask(int requests, int signal, char echo)
{
	fd_write_all(requests, &(struct request){(char)signal, echo}, sizeof(struct request));
}
