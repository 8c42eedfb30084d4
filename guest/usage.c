#include "guest/usage.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/map.h"

#include <ftw.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define WALK_MS 500
#define WALK_FDS 16
#define BLOCK_BYTES 512
#define HELPER_NAME "(sandbar-"

/* As proc(5) numbers the fields of /proc/PID/stat. */
enum field {
	FIELD_PARENT = 4,
	FIELD_USER_TIME = 14,
	FIELD_SYSTEM_TIME,
	FIELD_REAPED_USER_TIME,
	FIELD_REAPED_SYSTEM_TIME,
	FIELD_RESIDENT_PAGES = 24,
};

struct sample {
	pid_t pid;
	pid_t parent;
	bool is_workload;
	int64_t own_ticks;
	int64_t reaped_ticks;
	int64_t pages;
};

static void read_sample(const char *path, struct sample *sample)
{
	auto_buf struct buf text = {0};
	file_read_all(path, &text, 4 * KIB);
	const char *line = buf_text(&text);
	char *rest = strrchr(line, ')');
	if (rest == NULL || strlen(rest) < sizeof ") S")
		return;
	bool is_zombie = rest[2] == 'Z';
	int64_t fields[FIELD_RESIDENT_PAGES + 1];
	rest += strlen(") S");
	for (size_t i = FIELD_PARENT; i < COUNT(fields); i++)
		fields[i] = strtoll(rest, &rest, 10);
	*sample = (struct sample){
		.pid = (pid_t)strtol(line, NULL, 10),
		.parent = (pid_t)fields[FIELD_PARENT],
		.is_workload =
			!is_zombie && !text_starts_with(line + strcspn(line, "("), HELPER_NAME),
		.own_ticks = fields[FIELD_USER_TIME] + fields[FIELD_SYSTEM_TIME],
		.reaped_ticks = fields[FIELD_REAPED_USER_TIME] + fields[FIELD_REAPED_SYSTEM_TIME],
		.pages = fields[FIELD_RESIDENT_PAGES],
	};
}

/* /proc may be the host's. The steps are counted, since pids that were reused can form a ring. */
static bool is_below(const struct sample *sample, pid_t ancestor, const struct map *by_pid)
{
	for (size_t steps = by_pid->count; sample != NULL && steps > 0; steps--) {
		if (sample->parent == ancestor)
			return true;
		sample = map_get(by_pid, NUMBER_KEY(sample->parent));
	}
	return false;
}

/* The time of a process that has ended is in its parent's reaped_ticks. */
static json_t *measure_processes(pid_t guest)
{
	glob_t paths = {0};
	glob("/proc/[0-9]*/stat", GLOB_NOSORT, NULL, &paths);
	size_t count = paths.gl_pathc;
	auto_free struct sample *samples = mem_alloc((count + 1) * sizeof *samples);
	struct map by_pid = {0};
	for (size_t i = 0; i < count; i++) {
		read_sample(paths.gl_pathv[i], &samples[i]);
		map_put(&by_pid, NUMBER_KEY(samples[i].pid), &samples[i]);
	}
	globfree(&paths);
	json_int_t processes = 0, pages = 0, ticks = 0;
	for (const struct sample *sample = samples; sample < samples + count; sample++) {
		if (sample->pid == guest)
			ticks += sample->reaped_ticks;
		if (!is_below(sample, guest, &by_pid))
			continue;
		ticks += sample->own_ticks + sample->reaped_ticks;
		processes += sample->is_workload;
		pages += sample->is_workload ? sample->pages : 0;
	}
	map_clear(&by_pid);
	return json_pack("{s:I, s:I, s:I}", "processes", processes, "memory_bytes",
			 pages * sysconf(_SC_PAGESIZE), "cpu_ms",
			 ticks * 1000 / sysconf(_SC_CLK_TCK));
}

/* nftw passes no context. */
static struct {
	int64_t deadline;
	json_int_t bytes;
} walk;

/* A file with several names is shared out among them. */
static int add_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	if (type != FTW_NS)
		walk.bytes +=
			status->st_blocks * BLOCK_BYTES /
			(type == FTW_F && status->st_nlink > 1 ? (int64_t)status->st_nlink : 1);
	return clock_steady_ms() > walk.deadline;
}

json_t *usage_measure(struct job *job, const json_t *args, struct error *err)
{
	json_t *usage = measure_processes(getppid());
	if (json_get_bool(args, "disk")) {
		walk.deadline = clock_steady_ms() + WALK_MS;
		bool is_partial = nftw(".", add_entry, WALK_FDS, FTW_PHYS | FTW_MOUNT) != 0;
		json_object_set_new(usage, "disk_bytes", json_integer(walk.bytes));
		json_object_set_new(usage, "disk_partial", json_boolean(is_partial));
	}
	return usage;
}
