#include "guest/processes/keeper_main.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "guest/processes/program.h"
#include "guest/shell/script.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The usual soft limit, which programs that use select() rely on. They may raise it. */
#define WORKLOAD_FILES 1024
#define WORKLOAD_OOM_SCORE "1000"

_Static_assert(sizeof(struct report) <= PIPE_BUF, "a report is written atomically");

static void send_report(struct report report)
{
	fd_write_all(KEEPER_REPORT_FD, &report, sizeof report);
}

/* Best effort: not every kernel has the file. Only a dumpable process may open it, and until it
 * executes, the leader shares that flag with its keeper. */
static void go_first_when_memory_runs_out(void)
{
	prctl(PR_SET_DUMPABLE, 1);
	auto_fd int fd = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
	prctl(PR_SET_DUMPABLE, 0);
	if (fd >= 0)
		fd_write_all(fd, WORKLOAD_OOM_SCORE, strlen(WORKLOAD_OOM_SCORE));
}

static const char *prepare_leader(void *keeper_pid)
{
	send_report((struct report){.kind = REPORT_FORKED, .leader = getpid()});
	/* If the keeper died before that report, the guest has already called the start failed. */
	if (getppid() != *(pid_t *)keeper_pid)
		_exit(EXIT_FAILURE);
	go_first_when_memory_runs_out();
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return "read the limit on open files";
	files.rlim_cur = MIN(files.rlim_max, WORKLOAD_FILES);
	return setrlimit(RLIMIT_NOFILE, &files) < 0 ? "limit open files" : NULL;
}

static pid_t start_leader(json_t *request, const char *save_path, struct error *err)
{
	if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		return fail_errno(err, "cannot keep track of descendants");
	__attribute__((cleanup(program_free))) struct program program;
	if (program_build(&program, request, save_path, err) < 0)
		return -1;
	int fds[] = {STDIN_FILENO,
		     STDOUT_FILENO,
		     STDERR_FILENO,
		     [SCRIPT_FD] = program.session_fd,
		     [SCRIPT_BASELINE_FD] = KEEPER_BASELINE_FD,
		     [PROGRAM_SCRIPT_FD] = program.script_fd};
	int last_fd = save_path != NULL ? SCRIPT_BASELINE_FD : STDERR_FILENO;
	pid_t keeper_pid = getpid();
	struct spawn leader = {
		.argv = program.argv,
		.env = (const char *const *)program.env,
		.cwd = program.cwd,
		.fds = fds,
		.fd_count = 1 + (program.script_fd >= 0 ? PROGRAM_SCRIPT_FD : last_fd),
		.new_session = true,
		.controlling_terminal = json_is_object(json_object_get(request, "tty")),
		.prepare = prepare_leader,
		.context = &keeper_pid,
		.prepare_is_light = true,
	};
	return spawn(&leader, err);
}

static void wait_for_leader(pid_t leader)
{
	struct report report = {.kind = REPORT_EXITED};
	while (report.status.si_pid != leader) {
		if (waitid(P_ALL, 0, &report.status, WEXITED | WNOWAIT) < 0)
			_exit(EXIT_FAILURE);
		if (report.status.si_pid == leader)
			send_report(report);
		waitpid(report.status.si_pid, NULL, 0);
	}
}

/* Reaps until no child is left, or with WNOHANG until none has ended. Says whether any is left. */
static bool reap(int options)
{
	pid_t pid;
	do
		pid = waitpid(-1, NULL, options | __WALL);
	while (pid > 0);
	return pid == 0;
}

void keeper_main(json_t *request, const char *save_path)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "sandbar-keeper");

	struct report failure = {.kind = REPORT_FAILED};
	pid_t leader = start_leader(request, save_path, &failure.error);
	for (int fd = 0; fd < KEEPER_REPORT_FD; fd++)
		close(fd);
	close(KEEPER_BASELINE_FD);
	if (leader < 0) {
		send_report(failure);
		_exit(EXIT_SUCCESS);
	}
	send_report((struct report){.kind = REPORT_STARTED, .leader = leader});
	wait_for_leader(leader);
	if (reap(WNOHANG)) {
		send_report((struct report){.kind = REPORT_OUTLIVED});
		reap(0);
	}
	send_report((struct report){.kind = REPORT_ALONE});
	_exit(EXIT_SUCCESS);
}
