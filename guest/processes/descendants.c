#include "guest/processes/descendants.h"

#include "base/fd.h"
#include "base/map.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Too large to worry a program that reads it. */
#define MARK_BASE ((rlim_t)1 << 50)

static struct {
	struct task *tasks; /* sorted by parent */
	size_t count;
	size_t *chosen; /* indexes into `tasks`, parents first */
	size_t chosen_count;
	int missed; /* processes that were listed, and gone before they could be read */
} census;

static bool read_task(int proc_fd, const char *name, struct task *task)
{
	char path[sizeof(struct dirent) + sizeof "/stat"];
	snprintf(path, sizeof path, "%s/stat", name);
	auto_fd int fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
	char line[256] = {0};
	if (fd < 0 || read(fd, line, sizeof line - 1) <= 0)
		return false;
	/* "pid (name) state parent group session ...", where the name may hold anything. */
	char *field = strrchr(line, ')');
	if (field == NULL || strlen(field) < sizeof ") S")
		return false;
	*task = (struct task){.pid = (pid_t)strtol(line, NULL, 10), .state = field[2]};
	task->parent = (pid_t)strtol(field + 3, &field, 10);
	task->group = (pid_t)strtol(field, &field, 10);
	task->session = (pid_t)strtol(field, &field, 10);
	return true;
}

static int read_tasks(struct buf *tasks, struct error *err)
{
	DIR *proc = opendir("/proc");
	if (proc == NULL)
		return fail_errno(err, "cannot list the processes in /proc");
	for (struct dirent *entry; (entry = readdir(proc)) != NULL;) {
		struct task task;
		if (!isdigit((unsigned char)entry->d_name[0]))
			continue;
		errno = 0;
		if (read_task(dirfd(proc), entry->d_name, &task)) {
			buf_append(tasks, &task, sizeof task);
		} else if (errno == EMFILE || errno == ENFILE) {
			fail_errno(err, "cannot read the processes in /proc");
			closedir(proc);
			buf_free(tasks);
			return -1;
		} else {
			census.missed++;
		}
	}
	closedir(proc);
	return 0;
}

static int compare_parents(const void *left, const void *right)
{
	return ((const struct task *)left)->parent - ((const struct task *)right)->parent;
}

static int take_census(struct error *err)
{
	struct buf tasks = {0};
	census.missed = 0;
	if (read_tasks(&tasks, err) < 0)
		return -1;
	if (tasks.length == 0)
		return fail(err, E_UNAVAILABLE, "cannot read the processes in /proc");
	census.tasks = (struct task *)tasks.memory;
	census.count = tasks.length / sizeof(struct task);
	census.chosen = mem_alloc(census.count * sizeof *census.chosen);
	qsort(census.tasks, census.count, sizeof(struct task), compare_parents);
	return 0;
}

static void choose(size_t index)
{
	if (!census.tasks[index].is_chosen)
		census.chosen[census.chosen_count++] = index;
	census.tasks[index].is_chosen = true;
}

static void choose_children(pid_t parent)
{
	size_t first = 0;
	for (size_t end = census.count; first < end;) {
		size_t middle = first + (end - first) / 2;
		if (census.tasks[middle].parent < parent)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t i = first; i < census.count && census.tasks[i].parent == parent; i++)
		choose(i);
}

/* The mark is a resource limit, since those survive setsid, exec and a cleared environment. No
 * kernel enforces this one. */
int descendants_mark(void)
{
	struct rlimit limit;
	if (getrlimit(RLIMIT_RSS, &limit) < 0)
		return -1;
	limit.rlim_cur = MARK_BASE + (rlim_t)getpid();
	return setrlimit(RLIMIT_RSS, &limit);
}

static bool has_mark(pid_t pid, pid_t mark)
{
	struct rlimit limit;
	return mark > 0 && prlimit(pid, RLIMIT_RSS, NULL, &limit) == 0 &&
	       limit.rlim_cur == MARK_BASE + (rlim_t)mark;
}

static void choose_family(struct family family)
{
	if (family.ancestor > 0)
		choose_children(family.ancestor);
	for (size_t i = 0; family.session > 0 && i < census.count; i++)
		if (census.tasks[i].session == family.session ||
		    has_mark(census.tasks[i].pid, family.mark))
			choose(i);
	for (size_t i = 0; i < census.chosen_count; i++)
		choose_children(census.tasks[census.chosen[i]].pid);
}

/* A child that is forked during a scan misses a signal to its parent, but not one to its group.
 * Only members of the family can be in such a group, since the leader has a session of its own. */
static void signal_with_group(const struct task *task, int signal, struct map *signalled)
{
	bool has_group = task->group > 1 && task->group != getpgrp();
	if (has_group && map_get(signalled, NUMBER_KEY(task->group)) == NULL) {
		kill(-task->group, signal);
		map_put(signalled, NUMBER_KEY(task->group), signalled);
	}
	/* It may have just left the group, and only a kill is harmless to repeat. */
	if (!has_group || signal == SIGKILL)
		kill(task->pid, signal);
}

int descendants_signal(struct family family, int signal, struct error *err)
{
	if (census.tasks == NULL && take_census(err) < 0)
		return -1;
	census.chosen_count = 0;
	choose_family(family);
	int alive = 0;
	struct map signalled = {0};
	for (size_t i = 0; i < census.chosen_count; i++) {
		struct task *task = &census.tasks[census.chosen[i]];
		task->is_chosen = false;
		/* What looks like a zombie may still have threads. */
		signal_with_group(task, signal, &signalled);
		/* Where only scans tell, it may also have forked during this one. */
		alive += task->state != 'Z' || family.mark > 0;
	}
	map_clear(&signalled);
	return alive;
}

int descendants_visit(int (*visit)(const struct task *task, void *context), void *context,
		      struct error *err)
{
	descendants_forget();
	if (take_census(err) < 0)
		return -1;
	census.chosen_count = 0;
	choose_family((struct family){.ancestor = getpid()});
	/* Where /proc is the host's, others come and go all the time. */
	int result = getpid() == 1 ? census.missed : 0;
	for (size_t i = 0; result >= 0 && i < census.chosen_count; i++)
		if (visit(&census.tasks[census.chosen[i]], context) < 0)
			result = -1;
	descendants_forget();
	return result;
}

/* The state of a process is only that of its first thread. */
static bool all_threads_are(pid_t pid, const char *states)
{
	auto_free char *path = mem_printf("/proc/%d/task", pid);
	DIR *threads = opendir(path);
	if (threads == NULL)
		return true;
	bool all = true;
	for (struct dirent *entry; all && (entry = readdir(threads)) != NULL;) {
		struct task thread;
		all = !isdigit((unsigned char)entry->d_name[0]) ||
		      !read_task(dirfd(threads), entry->d_name, &thread) ||
		      strchr(states, thread.state) != NULL;
	}
	closedir(threads);
	return all;
}

bool task_is_still(const struct task *task)
{
	return strchr("TtZX", task->state) != NULL && all_threads_are(task->pid, "TtZX");
}

bool task_has_ended(const struct task *task)
{
	return all_threads_are(task->pid, "ZX");
}

void descendants_forget(void)
{
	free(census.tasks);
	free(census.chosen);
	census.tasks = NULL;
	census.chosen = NULL;
}
