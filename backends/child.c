#include "backends/child.h"

#include "base/fd.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

struct reaper {
	uv_poll_t poll;
	struct child child;
};

int process_open(pid_t pid)
{
	return (int)syscall(SYS_pidfd_open, pid, 0);
}

int process_signal(int pidfd, int signal_number)
{
	return (int)syscall(SYS_pidfd_send_signal, pidfd, signal_number, NULL, 0);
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

static void free_reaper(uv_handle_t *handle)
{
	struct reaper *reaper = container_of(handle, struct reaper, poll);
	fd_close(&reaper->child.pidfd);
	free(reaper);
}

static void reap(uv_poll_t *poll, int status, int events)
{
	waitpid(container_of(poll, struct reaper, poll)->child.pid, NULL, WNOHANG);
	uv_close((uv_handle_t *)poll, free_reaper);
}

void child_release(struct child *child)
{
	if (child->pid == 0)
		return;
	struct reaper *reaper = mem_alloc(sizeof *reaper);
	reaper->child = *child;
	*child = (struct child){0};
	if (uv_poll_init(uv_default_loop(), &reaper->poll, reaper->child.pidfd) < 0) {
		free_reaper((uv_handle_t *)&reaper->poll);
		return;
	}
	uv_poll_start(&reaper->poll, UV_READABLE, reap);
	uv_unref((uv_handle_t *)&reaper->poll);
}
