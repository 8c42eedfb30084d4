#include "backends/child.h"

#include "base/fd.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Has the pidfds of released children. */
static int released;

int process_open(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

int process_signal(int pidfd, int signal_number)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0);
}

bool process_has_exited(int pidfd)
{
	return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) > 0;
}

const char *die_with_server(void *unused)
{
	return prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ? "tie it to the server" : NULL;
}

const char *drop_root(uid_t id)
{
	if (syscall(SYS_setgroups, 0, NULL) < 0 || syscall(SYS_setresgid, id, id, id) < 0 ||
	    syscall(SYS_setresuid, id, id, id) < 0)
		return "drop root";
	return NULL;
}

int child_start(struct child *child, const struct spawn *request, struct error *err)
{
	pid_t pid = spawn(request, err);
	if (pid < 0)
		return -1;
	int pidfd = process_open(pid);
	if (pidfd < 0) {
		fail_errno(err, "cannot watch %s (Linux 5.3 or later is needed)", request->argv[0]);
		kill(request->new_session ? -pid : pid, SIGKILL);
		waitpid(pid, NULL, 0);
		return -1;
	}
	*child = (struct child){.pid = pid, .pidfd = pidfd};
	return 0;
}

bool child_succeeded(const struct child *child)
{
	siginfo_t info = {0};
	return waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_code == CLD_EXITED && info.si_status == 0;
}

static void *reap_forever(void *unused)
{
	for (;;) {
		struct epoll_event event;
		if (epoll_wait(released, &event, 1, -1) != 1)
			continue;
		int pidfd = (int)(event.data.u64 >> 32);
		waitpid((pid_t)event.data.u64, NULL, WNOHANG);
		/* Closing is not enough while a fresh fork holds a copy. */
		epoll_ctl(released, EPOLL_CTL_DEL, pidfd, NULL);
		close(pidfd);
	}
	return NULL;
}

static void start_reaper(void)
{
	pthread_t thread;
	released = epoll_create1(EPOLL_CLOEXEC);
	if (released < 0 || pthread_create(&thread, NULL, reap_forever, NULL) != 0)
		abort();
	pthread_detach(thread);
}

void child_release(struct child *child)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	if (child->pid == 0)
		return;
	pthread_once(&once, start_reaper);
	struct epoll_event event = {
		.events = EPOLLIN, .data.u64 = (uint64_t)child->pidfd << 32 | (uint32_t)child->pid};
	if (epoll_ctl(released, EPOLL_CTL_ADD, child->pidfd, &event) < 0)
		close(child->pidfd);
	*child = (struct child){0};
}
