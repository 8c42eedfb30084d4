#include "guest/processes/keeper_main.h"

#include "base/fd.h"
#include "base/link.h"
#include "base/spawn.h"
#include "guest/network/presets.h"
#include "guest/processes/descendants.h"
#include "guest/processes/program.h"
#include "guest/processes/signaller.h"
#include "guest/shell/script.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The usual soft limit, which programs that use select() rely on. They may raise it. */
#define WORKLOAD_FILES 1024
#define WORKLOAD_OOM_SCORE "1000"

static rlim_t workload_pids;
static bool loses_orphans;
static int oom_score_fd = -1;
static char own_oom_score[16];

void keepers_limit_pids(uint64_t count)
{
	workload_pids = count;
}

/* The hard limit too, so that the workload cannot raise it. */
static int limit_pids(void)
{
	struct rlimit pids;
	if (getrlimit(RLIMIT_NPROC, &pids) < 0)
		return -1;
	pids.rlim_cur = pids.rlim_max = MIN(pids.rlim_max, workload_pids);
	return setrlimit(RLIMIT_NPROC, &pids);
}

static void send_report(struct report report)
{
	report.loses_orphans = loses_orphans;
	fd_write_all(KEEPER_SOCKET_FD, &report, sizeof report);
}

/* Best effort: not every kernel has the file. Only a dumpable process may open it. */
static void open_oom_score(void)
{
	prctl(PR_SET_DUMPABLE, 1);
	oom_score_fd = open("/proc/self/oom_score_adj", O_RDWR | O_CLOEXEC);
	prctl(PR_SET_DUMPABLE, 0);
	if (read(oom_score_fd, own_oom_score, sizeof own_oom_score - 1) <= 0)
		fd_close(&oom_score_fd);
}

static void set_oom_score(const char *score)
{
	if (oom_score_fd >= 0)
		fd_write_all(oom_score_fd, score, strlen(score));
}

/* The leader inherits its score, which is much quicker than its opening a file of its own. */
static pid_t spawn_first_to_go(const struct spawn *leader, struct error *err)
{
	set_oom_score(WORKLOAD_OOM_SCORE);
	pid_t pid = spawn(leader, err);
	set_oom_score(own_oom_score);
	return pid;
}

struct leader {
	pid_t keeper;
	const int *given;
};

static const char *prepare_leader(void *context)
{
	const struct leader *leader = context;
	send_report((struct report){.kind = REPORT_FORKED, .leader = getpid()});
	/* If the keeper died before that report, the guest has already called the start failed. */
	if (getppid() != leader->keeper)
		_exit(EXIT_FAILURE);
	if (loses_orphans && descendants_mark() < 0)
		return "keep track of descendants";
	int requests = leader->given[KEEPER_SIGNALLER];
	if (requests >= 0 && signaller_start(leader->given[STDIN_FILENO], requests) < 0)
		return "set up the terminal";
	if (workload_pids > 0 && limit_pids() < 0)
		return "limit processes";
	struct rlimit files;
	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return "read the limit on open files";
	files.rlim_cur = MIN(files.rlim_max, WORKLOAD_FILES);
	return setrlimit(RLIMIT_NOFILE, &files) < 0 ? "limit open files" : NULL;
}

static pid_t start_leader(int request_fd, const int given[KEEPER_FDS], struct error *err)
{
	auto_buf struct buf text = {0};
	if (lseek(request_fd, 0, SEEK_SET) < 0 ||
	    fd_read_all(request_fd, &text, LINK_SERVER_PAYLOAD_MAX) < 0)
		return fail_errno(err, "cannot read the request");
	auto_json json_t *request =
		json_parse(text.data, text.length, 2 * (size_t)JSON_DEPTH_DEFAULT, err);
	if (request == NULL)
		return -1;
	const char *save_path = json_get_text(request, "save_path", NULL);
	__attribute__((cleanup(program_free))) struct program program;
	if (program_build(&program, request, save_path, err) < 0)
		return -1;
	int fds[] = {given[STDIN_FILENO],
		     given[STDOUT_FILENO],
		     given[STDERR_FILENO],
		     [SCRIPT_FD] = program.session_fd,
		     [SCRIPT_BASELINE_FD] = given[KEEPER_BASELINE],
		     [PROGRAM_SCRIPT_FD] = program.script_fd};
	int last_fd = save_path != NULL ? SCRIPT_BASELINE_FD : STDERR_FILENO;
	struct spawn leader = {
		.argv = program.argv,
		.env = (const char *const *)program.env,
		.cwd = program.cwd,
		.fds = fds,
		.fd_count = 1 + (program.script_fd >= 0 ? PROGRAM_SCRIPT_FD : last_fd),
		.new_session = true,
		.controlling_terminal = json_is_object(json_object_get(request, "tty")) &&
					given[KEEPER_SIGNALLER] < 0,
		.prepare = prepare_leader,
		.context = &(struct leader){getpid(), given},
		.prepare_is_light = given[KEEPER_SIGNALLER] < 0,
	};
	return spawn_first_to_go(&leader, err);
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

/* Returns the request's descriptor. Exits when the guest has no more work. */
static int receive_assignment(int fds[KEEPER_FDS])
{
	struct assignment assignment;
	union assignment_control control = {0};
	struct msghdr message = {.msg_iov = &(struct iovec){&assignment, sizeof assignment},
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof control};
	if (recvmsg(KEEPER_SOCKET_FD, &message, MSG_CMSG_CLOEXEC) <= 0 ||
	    (message.msg_flags & MSG_CTRUNC))
		_exit(EXIT_SUCCESS);
	int passed[1 + KEEPER_FDS];
	memcpy(passed, control.bytes + CMSG_LEN(0), sizeof passed);
	for (size_t i = 0, next = 1; i < KEEPER_FDS; i++)
		fds[i] = assignment.has_fd[i] ? passed[next++] : -1;
	return passed[0];
}

static void keep_one_process(void)
{
	int fds[KEEPER_FDS];
	int request_fd = receive_assignment(fds);
	struct report failure = {.kind = REPORT_FAILED};
	pid_t leader = start_leader(request_fd, fds, &failure.error);
	close(request_fd);
	for (size_t i = 0; i < KEEPER_FDS; i++)
		fd_close(&fds[i]);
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
}

void keeper_main(void)
{
	sigset_t all;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	prctl(PR_SET_NAME, "sandbar-keeper");
	loses_orphans = prctl(PR_SET_CHILD_SUBREAPER, 1) < 0;
	open_oom_score();
	presets_restore();
	for (;;)
		keep_one_process();
}
