#include "guest/serial/enclosure.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <errno.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

#define HARMLESS (MS_NOSUID | MS_NODEV | MS_NOEXEC)
#define CGROUPS "/sys/fs/cgroup"

__attribute__((noreturn)) static void outlive(pid_t first)
{
	close_descriptors_from(STDERR_FILENO + 1);
	fd_write_all(STDIN_FILENO, &first, sizeof first);
	waitpid(first, NULL, 0);
	_exit(EXIT_FAILURE);
}

int enclosure_enter(const char *scratch, struct error *err)
{
	if (unshare(CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWCGROUP) < 0 ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0)
		return fail_errno(err, "cannot create namespaces for the runtime");
	pid_t first = fork();
	if (first < 0)
		return fail_errno(err, "cannot start the runtime");
	if (first > 0)
		outlive(first);
	if (mount("proc", "/proc", "proc", HARMLESS, NULL) < 0)
		return fail_errno(err, "cannot mount /proc; if the server is in a container, that "
				       "must not mask parts of its own");
	/* Plain v2 whatever the host has, as crun refuses a mixture. The tmpfs is in between
	 * because a file system cannot be mounted directly on itself. */
	if (mount("tmpfs", CGROUPS, "tmpfs", HARMLESS | MS_RDONLY, NULL) < 0 ||
	    mount("cgroup2", CGROUPS, "cgroup2", HARMLESS | MS_RDONLY, NULL) < 0)
		return fail_errno(err, "cannot mount " CGROUPS);
	if (mount("tmpfs", scratch, "tmpfs", MS_NOSUID | MS_NODEV, "mode=0711") < 0)
		return fail_errno(err, "cannot mount %s", scratch);
	return 0;
}

int enclosure_run(char **argv, int fd_count, struct error *err)
{
	int fds[SPAWN_FDS_MAX];
	if (fd_count < 0 || fd_count > SPAWN_FDS_MAX)
		return fail(err, E_INVALID, "cannot pass on %d descriptors", fd_count);
	for (int fd = 0; fd < fd_count; fd++)
		fds[fd] = fd < STDERR_FILENO ? -1 : fd;
	pid_t program = spawn(&(struct spawn){.argv = (const char *const *)argv,
					      .fds = fds,
					      .fd_count = fd_count},
			      err);
	if (program < 0)
		return -1;
	close_descriptors_from(STDERR_FILENO + 1);
	int status;
	for (pid_t ended; (ended = wait(&status)) > 0 || errno == EINTR;)
		if (ended == program && status != 0)
			break;
	return 0;
}
