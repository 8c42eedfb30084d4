#include "guest/serial/holder.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "guest/children.h"
#include "guest/serial/acceptor.h"
#include "guest/serial/bridge.h"
#include "guest/serial/enclosure.h"
#include "guest/serial/saver.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#define LISTEN_FD 3
#define ORDERS_FD 4
#define GIVEN_FD 4
#define LOG_BYTES_MAX MIB

static void copy_errors(struct watch *watch);

/* The program's standard error, which its sandbox may be able to flood. */
static struct watch errors = {.fd = -1, .ready = copy_errors};

/* The log is open for appending. When it is full, it starts afresh. */
static void copy_errors(struct watch *watch)
{
	static char text[64 * KIB];
	static size_t logged;
	ssize_t got = read(watch->fd, text, sizeof text);
	if (got <= 0) {
		if (got == 0 || errno != EAGAIN)
			watch_close(watch);
		return;
	}
	if (logged + (size_t)got > LOG_BYTES_MAX) {
		if (ftruncate(STDERR_FILENO, 0) < 0)
			return;
		logged = 0;
	}
	logged += (size_t)got;
	fd_write_all(STDERR_FILENO, text, (size_t)got);
}

static void copy_last_errors(void)
{
	copy_errors(&errors);
}

static void accept_connection(struct watch *watch)
{
	int fd = acceptor_take(watch, SOCK_NONBLOCK | SOCK_CLOEXEC);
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

static int start(char **argv, bool gives, struct error *err)
{
	static struct child program = {.ended = program_ended};
	static struct acceptor listener = {.watch = {.fd = LISTEN_FD, .ready = accept_connection}};
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
	    bridge_nudge(ends[0]) < 0)
		return fail_errno(err, "cannot make a serial line");
	auto_fd int error_end = -1;
	if (fd_pipe(&errors.fd, &error_end) < 0 || fd_set_nonblocking(errors.fd) < 0)
		return fail_errno(err, "cannot make a pipe");
	atexit(copy_last_errors);
	if (loop_init(err) < 0 || children_init(err) < 0)
		return -1;
	pid_t self = getpid();
	pid_t pid = spawn(&(struct spawn){.argv = (const char *const *)argv,
					  .fds = (int[]){ends[1], ends[1], error_end, -1, GIVEN_FD},
					  .fd_count = gives ? GIVEN_FD + 1 : 3,
					  .prepare = die_with_holder,
					  .context = &self},
			  err);
	close(ends[1]);
	if (pid < 0)
		return -1;
	child_watch(&program, pid);
	watch_set(&listener.watch, EPOLLIN);
	watch_set(&errors, EPOLLIN);
	return bridge_start(ends[0], NULL, err);
}

/* Takes the option and its value off the front, if it is there and a program follows. */
static const char *take_option(char ***argv, const char *name)
{
	char **words = *argv;
	if (strcmp(words[0], name) != 0 || words[1] == NULL || words[2] == NULL)
		return NULL;
	*argv += 2;
	return words[1];
}

/* Takes the words up to a semicolon off the front, if a program follows. */
static char **take_command(char ***argv)
{
	char **command = *argv;
	for (char **word = command; word[1] != NULL; word++)
		if (strcmp(*word, ";") == 0) {
			*word = NULL;
			*argv = word + 1;
			return command;
		}
	return NULL;
}

/* Returns 0 if there is nothing more to say. */
static int hold(char **argv, struct error *err)
{
	const char *scratch = take_option(&argv, "--enclose");
	const char *passed = scratch != NULL ? take_option(&argv, "--pass") : NULL;
	bool gives = strcmp(argv[0], "--give") == 0 && argv[1] != NULL;
	argv += gives;
	const char *images = take_option(&argv, "--save");
	char **save = images != NULL ? take_command(&argv) : NULL;
	if (scratch != NULL && enclosure_enter(scratch, err) < 0)
		return -1;
	char byte;
	if (read(STDIN_FILENO, &byte, 1) != 1)
		return 0;
	if (passed != NULL)
		return enclosure_run(argv, (int)strtol(passed, NULL, 10), err);
	if (start(argv, gives, err) < 0)
		return -1;
	if (save != NULL)
		saver_start(ORDERS_FD, images, save);
	for (;;)
		loop_run_once();
}

int holder_main(char **argv)
{
	struct error err;
	signal(SIGPIPE, SIG_IGN);
	if (hold(argv, &err) < 0)
		fprintf(stderr, "%s\n", err.message);
	return EXIT_FAILURE;
}
