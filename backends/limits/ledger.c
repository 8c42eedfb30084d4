#include "backends/limits/ledger.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/limits/limits.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT_MAX (64 * MIB)
#define RETRY_MS 5
#define KILL_COUNT "\noom_kill "

static char *name_of(const struct box *box)
{
	return mem_printf("/sandbar-%s", box->name);
}

static int list(const struct box *box, const char *cgroup, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_CGROUPS);
	auto_free char *line = mem_printf("%s\n", cgroup);
	auto_buf struct buf listed = {0};
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
	if (fd < 0 || fd_read_all(fd, &listed, TEXT_MAX) < 0 ||
	    (strstr(buf_text(&listed), line) == NULL && fd_write_all(fd, line, strlen(line)) < 0))
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

char *ledger_create(const struct box *box, const char *parent, struct error *err)
{
	auto_free char *name = name_of(box);
	auto_free char *cgroup = mem_printf("%s%s", parent, name);
	if (list(box, cgroup, err) < 0)
		return NULL;
	if (mkdir(cgroup, 0755) == 0 || errno == EEXIST)
		return mem_strdup(cgroup);
	fail_errno(err, "cannot create %s", cgroup);
	return NULL;
}

/* Pins the pid first and checks it second, so that it cannot be reused in between. */
static void kill_member(pid_t pid, const char *name)
{
	auto_fd int pidfd = process_open(pid);
	auto_free char *path = mem_printf("/proc/%d/cgroup", pid);
	auto_buf struct buf memberships = {0};
	if (pidfd >= 0 && file_read_all(path, &memberships, TEXT_MAX) == 0 &&
	    strstr(buf_text(&memberships), name) != NULL)
		process_signal(pidfd, SIGKILL);
}

/* An engine may have made cgroups of its own in it. */
static void empty_out(const char *cgroup, const char *name)
{
	auto_free char *path = mem_printf("%s/cgroup.procs", cgroup);
	auto_buf struct buf members = {0};
	file_read_all(path, &members, TEXT_MAX);
	char *next = (char *)buf_text(&members);
	for (pid_t pid; (pid = (pid_t)strtol(next, &next, 10)) > 0;)
		kill_member(pid, name);
	DIR *directory = opendir(cgroup);
	if (directory == NULL)
		return;
	for (struct dirent *entry; (entry = readdir(directory)) != NULL;) {
		if (entry->d_type != DT_DIR || entry->d_name[0] == '.')
			continue;
		auto_free char *child = mem_printf("%s/%s", cgroup, entry->d_name);
		empty_out(child, name);
		rmdir(child);
	}
	closedir(directory);
}

static int remove_cgroup(const char *cgroup, const char *name, struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + WAIT_SHORT_MS;
	while (rmdir(cgroup) < 0 && errno != ENOENT) {
		if (errno != EBUSY || clock_steady_ms() > deadline_ms)
			return fail_errno(err, "cannot remove %s", cgroup);
		empty_out(cgroup, name);
		if (wait_pause(RETRY_MS, err) < 0)
			return -1;
	}
	return 0;
}

int cgroups_remove(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_CGROUPS);
	auto_buf struct buf listed = {0};
	if (file_read_all(path, &listed, TEXT_MAX) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot read %s", path);
	auto_free char *name = name_of(box);
	for (char *rest = (char *)buf_text(&listed), *line; (line = strsep(&rest, "\n")) != NULL;) {
		/* A line that was cut short would name the parent, or another's. */
		const char *last = strrchr(line, '/');
		if (last != NULL && strcmp(last, name) == 0 && remove_cgroup(line, name, err) < 0)
			return -1;
	}
	unlink(path);
	return 0;
}

static bool counts_a_kill(const char *cgroup, const char *file)
{
	auto_free char *path = mem_printf("%s/%s", cgroup, file);
	auto_buf struct buf text = {0};
	file_read_all(path, &text, TEXT_MAX);
	const char *count = strstr(buf_text(&text), KILL_COUNT);
	return count != NULL && count[strlen(KILL_COUNT)] != '0';
}

bool cgroups_ran_out_of_memory(const struct box *box)
{
	auto_free char *path = box_path_of(box, BOX_CGROUPS);
	auto_buf struct buf listed = {0};
	file_read_all(path, &listed, TEXT_MAX);
	for (char *rest = (char *)buf_text(&listed), *line; (line = strsep(&rest, "\n")) != NULL;)
		if (*line != '\0' &&
		    (counts_a_kill(line, OOM_COUNTER_V1) || counts_a_kill(line, OOM_COUNTER_V2)))
			return true;
	return false;
}
