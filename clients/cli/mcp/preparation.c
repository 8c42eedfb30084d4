#include "clients/cli/mcp/preparation.h"

#include "base/fd.h"
#include "base/net/blocking.h"
#include "base/spawn.h"
#include "clients/cli/project/local_files.h"
#include "clients/cli/wait.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#define COMPLAINT_PREFIX "sandbar: "

/* The child is left to be reaped on the loop, so that its pid stays ours to signal. */
static void await_child(void *context)
{
	const struct preparation *preparation = context;
	siginfo_t info;
	while (waitid(P_PID, (id_t)preparation->pid, &info, WEXITED | WNOWAIT) < 0 &&
	       errno == EINTR)
		continue;
}

static void take_last_complaint(struct preparation *preparation)
{
	auto_buf struct buf text = {0};
	lseek(preparation->complaints, 0, SEEK_SET);
	fd_read_all(preparation->complaints, &text, MIB);
	const char *last = "it was cut short";
	for (char *rest = (char *)buf_text(&text), *line; (line = strsep(&rest, "\n")) != NULL;)
		if (text_starts_with(line, COMPLAINT_PREFIX))
			last = line + strlen(COMPLAINT_PREFIX);
	fail(&preparation->err, E_UNAVAILABLE, "the sandbox could not be prepared: %s", last);
}

static void on_exit_of_child(void *context)
{
	struct preparation *preparation = context;
	int status = -1;
	waitpid(preparation->pid, &status, 0);
	preparation->readiness = status == 0 ? PREPARED : PREPARATION_FAILED;
	if (status != 0)
		take_last_complaint(preparation);
	fd_close(&preparation->complaints);
	wait_wake();
}

static pid_t start_child(struct preparation *preparation)
{
	char program[PATH_MAX];
	size_t size = sizeof program;
	/* After an upgrade, our own file is gone. */
	if (uv_exepath(program, &size) < 0 || access(program, X_OK) < 0)
		text_copy(program, sizeof program, "sandbar");
	auto_buf struct buf argv = {0};
	const char *start[] = {program, "create", "--ensure"};
	const char *end[] = {NULL};
	buf_append(&argv, start, sizeof start);
	buf_append(&argv, preparation->argv.data, preparation->argv.length);
	buf_append(&argv, end, sizeof end);
	preparation->complaints = file_open_nameless();
	if (preparation->complaints < 0)
		return fail_errno(&preparation->err, "cannot make a temporary file");
	return spawn(&(struct spawn){.argv = (const char *const *)argv.data,
				     .fds = (int[]){-1, -1, preparation->complaints},
				     .fd_count = 3,
				     .new_session = true},
		     &preparation->err);
}

void preparation_start(struct preparation *preparation)
{
	preparation->pid = start_child(preparation);
	preparation->readiness = preparation->pid < 0 ? PREPARATION_FAILED : PREPARING;
	if (preparation->pid < 0)
		fd_close(&preparation->complaints);
	else
		blocking_run(await_child, on_exit_of_child, preparation);
}

void preparation_stop(struct preparation *preparation)
{
	if (preparation->readiness == PREPARING)
		kill(-preparation->pid, SIGTERM);
	while (preparation->readiness == PREPARING)
		wait_for_wake();
}
