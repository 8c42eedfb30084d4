#include "guest/children.h"

#include "base/map.h"
#include "base/spawn.h"
#include "guest/loop.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static struct map children_by_pid;
static bool pauses_are_allowed;

static void handle_change(const siginfo_t *status)
{
	pid_t pid = status->si_pid;
	struct child *child = map_get(&children_by_pid, NUMBER_KEY(pid));
	if (child == NULL)
		return;
	if (status->si_code == CLD_STOPPED || status->si_code == CLD_TRAPPED) {
		if (child->is_helper && !(child->changes_files && pauses_are_allowed))
			kill(pid, SIGCONT);
		return;
	}
	child_forget(child);
	if (child->ended != NULL)
		child->ended(child, status);
}

static void reap(struct watch *watch)
{
	struct signalfd_siginfo pending;
	if (read(watch->fd, &pending, sizeof pending) < 0)
		return;
	for (;;) {
		siginfo_t status = {0};
		if (waitid(P_ALL, 0, &status, WEXITED | WSTOPPED | WNOHANG) < 0 ||
		    status.si_pid == 0)
			return;
		handle_change(&status);
	}
}

int children_init(struct error *err)
{
	static struct watch watch = {.ready = reap};
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	sigprocmask(SIG_SETMASK, &signals, NULL);
	signal(SIGCHLD, SIG_DFL);
	watch.fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	if (watch.fd < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
		return fail_errno(err, "cannot watch for children");
	watch_set(&watch, EPOLLIN);
	return 0;
}

/* Its parent may have had no descriptor to spare, and moving these takes one for each. */
static void make_room_to_move(const int *fds, int count)
{
	for (int fd = 0; fd < 3 * count; fd++) {
		bool is_kept = false;
		for (int i = 0; i < count; i++)
			is_kept |= fds[i] == fd;
		if (!is_kept)
			close(fd);
	}
}

static int keep_only(const int *fds, int count)
{
	make_room_to_move(fds, count);
	int sources[CHILD_FDS_MAX];
	for (int i = 0; i < count; i++) {
		sources[i] = fds[i] >= 0 ? fds[i] : open("/dev/null", O_RDWR);
		if (sources[i] < count)
			sources[i] = fcntl(sources[i], F_DUPFD, count);
	}
	for (int i = 0; i < count; i++)
		if (dup2(sources[i], i) < 0)
			return -1;
	close_descriptors_from(count);
	return 0;
}

pid_t child_fork(struct child *child, const int *fds, int fd_count)
{
	pid_t pid = fork();
	if (pid == 0 && keep_only(fds, fd_count) < 0)
		_exit(EXIT_FAILURE);
	if (pid > 0) {
		child->is_helper = true;
		child_watch(child, pid);
	}
	return pid;
}

void child_watch(struct child *child, pid_t pid)
{
	child_forget(child);
	/* An earlier owner of this pid is gone, though we may not have heard yet. */
	struct child *earlier = map_get(&children_by_pid, NUMBER_KEY(pid));
	if (earlier != NULL)
		child_forget(earlier);
	child->pid = pid;
	map_put(&children_by_pid, NUMBER_KEY(pid), child);
}

void child_move_helper(struct child *from, struct child *to)
{
	pid_t pid = from->pid;
	child_forget(from);
	to->is_helper = true;
	child_watch(to, pid);
}

void child_forget(struct child *child)
{
	map_remove(&children_by_pid, NUMBER_KEY(child->pid));
	child->pid = 0;
}

void child_dismiss(struct child *child, int signal)
{
	if (child->pid > 0) {
		kill(child->pid, signal);
		kill(child->pid, SIGCONT);
	}
	child_forget(child);
}

bool child_is_bystander(pid_t pid)
{
	const struct child *child = map_get(&children_by_pid, NUMBER_KEY(pid));
	return child != NULL && child->is_helper && !child->changes_files;
}

void children_allow_pauses(bool allowed)
{
	pauses_are_allowed = allowed;
}
