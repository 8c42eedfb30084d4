#include "base/spawn.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef WITH_SERVER
#include <dirent.h>
#include <sys/syscall.h>
#else
extern char **environ;
#endif

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

static const char step_directory[] = "enter the directory";
static const char step_execute[] = "execute";

/* Parent and child share one program image, so `step` is valid in both. */
struct failure {
	const char *step;
	int number;
};

#ifdef WITH_SERVER
/* For gVisor, which lacks close_range, and takes seconds to try every number. */
static bool close_listed_from(int first)
{
	auto_fd int listing = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4 * KIB];
	ssize_t length;
	while ((length = getdents64(listing, entries, sizeof entries)) > 0) {
		for (ssize_t at = 0; at < length;) {
			const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
			int fd = (int)strtol(entry->d_name, NULL, 10);
			if (entry->d_name[0] != '.' && fd >= first && fd != listing)
				close(fd);
			at += entry->d_reclen;
		}
	}
	return length == 0;
}
#endif

void close_descriptors_from(int first)
{
#if defined(WITH_SERVER) && defined(SYS_close_range)
	if (syscall(SYS_close_range, first, ~0U, 0) == 0 || close_listed_from(first))
		return;
#endif
	for (int fd = first, end = getdtablesize(); fd < end; fd++)
		close(fd);
}

static void reset_signals(void)
{
	struct sigaction standard = {.sa_handler = SIG_DFL};
	for (int number = 1; number < NSIG; number++)
		sigaction(number, &standard, NULL);
	sigset_t none;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Leaves the report descriptor, still close-on-exec, just above the requested ones. */
static int arrange_descriptors(const struct spawn *request, int *report)
{
	int count = MAX(request->fd_count, 3);
	int copies[SPAWN_FDS_MAX];
	int report_copy = fcntl(*report, F_DUPFD_CLOEXEC, count + 1);
	if (report_copy < 0)
		return -1;
	*report = report_copy;
	for (int i = 0; i < count; i++) {
		int source = i < request->fd_count ? request->fds[i] : -1;
		if (source < 0)
			source = open("/dev/null", O_RDWR | O_CLOEXEC);
		copies[i] = source < 0 ? -1 : fcntl(source, F_DUPFD_CLOEXEC, count + 1);
		if (copies[i] < 0)
			return -1;
	}
	for (int i = 0; i < count; i++)
		if (dup2(copies[i], i) < 0)
			return -1;
	if (dup2(*report, count) < 0 || fcntl(count, F_SETFD, FD_CLOEXEC) < 0)
		return -1;
	*report = count;
	close_descriptors_from(count + 1);
	return 0;
}

static const char *search_path(const char *const *env)
{
	for (; *env != NULL; env++)
		if (strncmp(*env, "PATH=", 5) == 0)
			return *env + 5;
	return DEFAULT_PATH;
}

/* Returns only on failure, with errno set. */
static void execute(const char *const *argv, const char *const *env)
{
	size_t name_length = strlen(argv[0]);
	if (name_length == 0 || strchr(argv[0], '/') != NULL) {
		execve(argv[0], (char *const *)argv, (char *const *)env);
		return;
	}
	int reason = ENOENT;
	for (const char *entry = search_path(env);; entry++) {
		char path[PATH_MAX];
		size_t length = strcspn(entry, ":");
		if (length + name_length + 2 <= sizeof path) {
			memcpy(path, entry, length);
			path[length] = '/';
			memcpy(path + length + (length > 0), argv[0], name_length + 1);
			if (access(path, F_OK) == 0 &&
			    execve(path, (char *const *)argv, (char *const *)env) < 0 &&
			    errno != ENOENT && errno != ENOTDIR)
				reason = errno;
		}
		entry += length;
		if (*entry == '\0')
			break;
	}
	errno = reason;
}

/* Returns only on failure, with the step that failed. */
static const char *become_program(const struct spawn *request, int *report)
{
	if (request->new_session && setsid() < 0)
		return "start a session";
	const char *step = request->prepare == NULL ? NULL : request->prepare(request->context);
	if (step != NULL)
		return step;
	if (arrange_descriptors(request, report) < 0)
		return "arrange descriptors";
	if (request->controlling_terminal && ioctl(STDIN_FILENO, TIOCSCTTY, 0) < 0)
		return "take the terminal";
	if (request->cwd != NULL && chdir(request->cwd) < 0)
		return step_directory;
	reset_signals();
	execute(request->argv, request->env != NULL ? request->env : (const char *const *)environ);
	return step_execute;
}

__attribute__((noreturn, noinline)) static void run_child(const struct spawn *request, int report)
{
	struct failure failure = {.step = become_program(request, &report)};
	failure.number = errno;
	fd_write_all(report, &failure, sizeof failure);
	_exit(127);
}

/* vfork saves copying the page tables, but the child then shares our memory. */
__attribute__((noinline)) static pid_t start_child(const struct spawn *request, int report)
{
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
#ifdef WITH_SERVER
	pid_t pid = request->prepare != NULL && !request->prepare_is_light ? fork() : vfork();
#else
	pid_t pid = fork();
#endif
	if (pid == 0)
		run_child(request, report);
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	return pid;
}

static int explain(const struct spawn *request, const struct failure *failure, struct error *err)
{
	errno = failure->number;
	if (failure->step == step_execute)
		return fail_errno(err, "cannot run %s", request->argv[0]);
	if (failure->step == step_directory)
		fail_errno(err, "cannot enter %s", request->cwd);
	else
		fail_errno(err, "cannot %s for %s", failure->step, request->argv[0]);
	if (err->code == E_NOT_FOUND)
		err->code = E_INVALID;
	return -1;
}

pid_t spawn(const struct spawn *request, struct error *err)
{
	auto_fd int report = -1;
	int child_report;
	if (fd_pipe(&report, &child_report) < 0)
		return fail_errno(err, "cannot start %s", request->argv[0]);

	/* None of our handlers may run in the child. */
	sigset_t all;
	sigset_t previous;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	pid_t pid = start_child(request, child_report);
	fd_close(&child_report);
	struct failure failure;
	bool failed = pid > 0 && read(report, &failure, sizeof failure) == sizeof failure;
	if (failed)
		waitpid(pid, NULL, 0);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);

	if (pid < 0)
		return fail_errno(err, "cannot start %s", request->argv[0]);
	return failed ? explain(request, &failure, err) : pid;
}
