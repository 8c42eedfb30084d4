#include "backends/ssh/remote/process_limit.h"

#include "backends/box_files.h"
#include "backends/limits/limits.h"
#include "base/fd.h"

#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PROCESSES_DEFAULT 4096

static bool counts_by_namespace(void)
{
	struct utsname system = {0};
	uname(&system);
	char *rest;
	long major = strtol(system.release, &rest, 10);
	return major > 5 || (major == 5 && strtol(rest + 1, NULL, 10) >= 14);
}

static bool has_cgroup(const struct box *box)
{
	struct cgroups cgroups;
	struct error ignored;
	if (cgroups_open(box, LIMIT_PIDS, &cgroups, &ignored) < 0)
		return false;
	bool has_any = cgroups.count > 0;
	cgroups_close(&cgroups);
	return has_any;
}

struct process_limit process_limit_choose(const struct box *box, json_t *limits, bool confined)
{
	bool is_root = geteuid() == 0;
	struct process_limit limit = {
		.count = (rlim_t)json_get_int(limits, "pids", PROCESSES_DEFAULT),
		.from_inside = confined && !is_root && counts_by_namespace()};
	if ((is_root && !confined) || (!limit.from_inside && has_cgroup(box)))
		return (struct process_limit){0};
	json_object_del(limits, "pids");
	return limit;
}

static int lower(pid_t pid, rlim_t count, struct error *err)
{
	struct rlimit limit;
	if (prlimit(pid, RLIMIT_NPROC, NULL, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max = MIN(count, limit.rlim_max);
		if (prlimit(pid, RLIMIT_NPROC, &limit, NULL) == 0)
			return 0;
	}
	return fail_errno(err, "cannot limit the sandbox's processes");
}

int process_limit_prepare(struct process_limit limit, struct error *err)
{
	return limit.count == 0 || limit.from_inside ? 0 : lower(0, limit.count, err);
}

int process_limit_apply(struct process_limit limit, const struct box *box, struct error *err)
{
	if (!limit.from_inside)
		return 0;
	auto_free char *path = box_path_of(box, BOX_RECORD);
	auto_buf struct buf record = {0};
	file_read_all(path, &record, 4 * KIB);
	pid_t guest = (pid_t)strtol(buf_text(&record), NULL, 10);
	if (guest <= 0)
		return fail(err, E_NOT_FOUND, "the sandbox's guest was never let in");
	return lower(guest, limit.count, err);
}
