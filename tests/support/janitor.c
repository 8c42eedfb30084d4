#include "tests/support/janitor.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <mntent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t janitor;
static int lifeline = -1;

static bool logs_under(pid_t pid, const char *name)
{
	auto_free char *path = mem_printf("/proc/%d/fd/2", pid);
	char target[PATH_MAX] = "";
	return readlink(path, target, sizeof target - 1) > 0 && strstr(target, name) != NULL;
}

static ino_t mount_namespace_of(pid_t pid)
{
	auto_free char *path = mem_printf("/proc/%d/ns/mnt", pid);
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

static bool works_under(pid_t pid, const char *name)
{
	/* Reading every process's mounts would take longer than most tests. */
	if (mount_namespace_of(pid) == mount_namespace_of(getpid()))
		return false;
	auto_free char *path = mem_printf("/proc/%d/mountinfo", pid);
	auto_buf struct buf mounts = {0};
	file_read_all(path, &mounts, 16 * MIB);
	const char *all = buf_text(&mounts);
	/* A mount's source is followed by its mount point. */
	for (const char *at = strstr(all, name); at != NULL; at = strstr(at + 1, name))
		if (strncmp(at + strcspn(at, " "), " /workspace ", strlen(" /workspace ")) == 0)
			return true;
	return false;
}

size_t visit_processes_of(const char *directory, void (*visit)(pid_t pid, void *context),
			  void *context)
{
	/* The last part is unique, and is the same whatever it is mounted under. */
	auto_free char *name = mem_printf("%s/", strrchr(directory, '/'));
	DIR *processes = opendir("/proc");
	if (processes == NULL)
		abort();
	size_t count = 0;
	for (struct dirent *entry; (entry = readdir(processes)) != NULL;) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		if (pid > 0 && (logs_under(pid, name) || works_under(pid, name))) {
			visit(pid, context);
			count++;
		}
	}
	closedir(processes);
	return count;
}

static void send_signal(pid_t pid, void *number)
{
	kill(pid, *(int *)number);
}

size_t signal_processes_of(const char *directory, int signal_number)
{
	return visit_processes_of(directory, send_signal, &signal_number);
}

static bool run(const char *const *argv)
{
	struct error err;
	int status = -1;
	pid_t pid = spawn(&(struct spawn){.argv = argv}, &err);
	return pid > 0 && waitpid(pid, &status, 0) == pid && status == 0;
}

/* By the lists that backends/limits/ledger.h describes. */
static void remove_cgroups(const char *directory)
{
	auto_free char *pattern = mem_printf("%s/{,*/,*/*/,*/*/*/}boxes/*/cgroups", directory);
	glob_t lists = {0};
	glob(pattern, GLOB_BRACE, NULL, &lists);
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		auto_buf struct buf list = {0};
		file_read_all(lists.gl_pathv[i], &list, MIB);
		for (char *rest = (char *)buf_text(&list), *line;
		     (line = strsep(&rest, "\n")) != NULL;)
			for (int round = 0; round < 1000 && rmdir(line) < 0 && errno == EBUSY;
			     round++)
				usleep(5000);
	}
	globfree(&lists);
}

/* Returns whether it found one. */
static bool unmount_one(const char *directory)
{
	auto_free char *prefix = mem_printf("%s/", directory);
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	if (mounts == NULL)
		abort();
	bool found = false;
	for (struct mntent *mount; !found && (mount = getmntent(mounts)) != NULL;)
		found = strncmp(mount->mnt_dir, prefix, strlen(prefix)) == 0 &&
			umount2(mount->mnt_dir, MNT_DETACH) == 0;
	endmntent(mounts);
	return found;
}

static void clean(const char *directory)
{
	for (int round = 0; round < 1000 && signal_processes_of(directory, SIGKILL) > 0; round++)
		usleep(5000);
	remove_cgroups(directory);
	while (unmount_one(directory))
		continue;
	const char *const remove[] = {"rm", "-rf", "--", directory, NULL};
	const char *const unlock[] = {"chmod", "-R", "u+rwX", "--", directory, NULL};
	if (!run(remove) && !(run(unlock) && run(remove)))
		dprintf(STDERR_FILENO, "cannot remove %s\n", directory);
}

void janitor_start(const char *directory)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0 || (janitor = fork()) < 0)
		abort();
	if (janitor > 0) {
		close(ends[0]);
		lifeline = ends[1];
		return;
	}
	/* Out of reach of Ctrl-C. */
	setsid();
	dup2(ends[0], STDIN_FILENO);
	close_descriptors_from(3);
	char byte;
	while (read(STDIN_FILENO, &byte, 1) < 0 && errno == EINTR)
		continue;
	clean(directory);
	_exit(0);
}

void janitor_finish(void)
{
	if (lifeline < 0)
		return;
	fd_close(&lifeline);
	waitpid(janitor, NULL, 0);
}
