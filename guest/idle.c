#include "guest/idle.h"

#include "base/clock.h"
#include "base/fd.h"
#include "guest/children.h"
#include "guest/processes/descendants.h"
#include "guest/processes/process.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define WALK_FDS 16

static int64_t booted_at;

void idle_note_boot(void)
{
	booted_at = clock_wall_ms();
}

static int note_workload(const struct task *task, void *found)
{
	*(bool *)found |= !child_is_bystander(task->pid) && !task_has_ended(task);
	return 0;
}

static bool is_below(const char *path, const char *directory)
{
	return text_starts_with(path, directory) && path[strlen(directory)] == '/';
}

/* Stops at what a boot would not put there. */
static int judge_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	if (strcmp(path, LINK_PRESETS) == 0)
		return FTW_SKIP_SUBTREE;
	if (place->level == 0 || strcmp(path, "/run/lock") == 0)
		return FTW_CONTINUE;
	bool among_devices = is_below(path, "/dev") && !is_below(path, "/dev/shm");
	return among_devices && (type != FTW_F || !S_ISREG(status->st_mode)) ? FTW_CONTINUE
									     : FTW_STOP;
}

/* `line` is of /proc/self/mountinfo. A mount of only part of a file system is the host's. */
static bool mount_has_files_in_memory(const char *line)
{
	char root[3], path[4096], options[3], type[16];
	const char *rest = strstr(line, " - ");
	if (rest == NULL || sscanf(rest, " - %15s", type) != 1 ||
	    sscanf(line, "%*s %*s %*s %2s %4095s %2s", root, path, options) != 3)
		return false;
	bool is_memory = strstr(type, "tmpfs") != NULL || strcmp(type, "ramfs") == 0 ||
			 strcmp(type, "mqueue") == 0;
	return is_memory && strcmp(root, "/") == 0 && strcmp(options, "rw") == 0 &&
	       !is_below(path, "/sys") && !is_below(path, "/proc") &&
	       nftw(path, judge_entry, WALK_FDS, FTW_PHYS | FTW_MOUNT | FTW_ACTIONRETVAL) != 0;
}

static bool has_files_in_memory(void)
{
	auto_buf struct buf mounts = {0};
	if (file_read_all("/proc/self/mountinfo", &mounts, 16 * MIB) < 0)
		return true;
	for (char *rest = (char *)buf_text(&mounts), *line; (line = strsep(&rest, "\n")) != NULL;)
		if (mount_has_files_in_memory(line))
			return true;
	return false;
}

static bool has_ipc_objects(void)
{
	static const char *const tables[] = {"/proc/sysvipc/shm", "/proc/sysvipc/sem",
					     "/proc/sysvipc/msg"};
	for (size_t i = 0; i < COUNT(tables); i++) {
		auto_buf struct buf table = {0};
		file_read_all(tables[i], &table, MIB);
		const char *end_of_heading = strchr(buf_text(&table), '\n');
		if (end_of_heading != NULL && end_of_heading[1] != '\0')
			return true;
	}
	return false;
}

static bool has_edited_what_a_boot_writes(void)
{
	static const char *const paths[] = {"/etc/hosts", "/etc/hostname"};
	struct stat status;
	for (size_t i = 0; i < COUNT(paths); i++)
		if (lstat(paths[i], &status) == 0 &&
		    status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000 > booted_at)
			return true;
	return false;
}

int idle_tell(struct call *call, struct error *err)
{
	bool busy = processes_are_running();
	int missed = busy ? 0 : descendants_visit(note_workload, &busy, err);
	if (missed < 0)
		return -1;
	/* A guest that is not the first process shares these with its host, where they stay. */
	busy = busy || missed > 0 ||
	       (getpid() == 1 &&
		(has_files_in_memory() || has_ipc_objects() || has_edited_what_a_boot_writes()));
	call_succeed(call, json_pack("{s:b}", "idle", !busy));
	return 0;
}
