#include "backends/images/image.h"
#include "backends/limits/controllers.h"
#include "backends/limits/disk.h"
#include "backends/limits/hierarchy.h"
#include "backends/limits/ledger.h"
#include "base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

/* For the guest's keepers and jobs, and the engine's own processes. */
#define PIDS_HEADROOM 64
#define EMULATED_PIDS_DEFAULT 256
/* Generous, as gVisor dies when it is refused a thread. It takes about 8. */
#define THREADS_PER_EMULATED_PID 24
#define PIDS_MAX 4194304

/* Root gives each box uids of its own. Otherwise the count is a user namespace's since 5.14. */
static bool kernel_counts_per_box(void)
{
	struct utsname system;
	return geteuid() == 0 || (uname(&system) == 0 && strverscmp(system.release, "5.14") >= 0);
}

/* Only root can give an image's users uids of their own. */
unsigned limits_for_guest(const struct box *box)
{
	bool many_users = geteuid() == 0 && image_wanted(box->definition);
	return LIMIT_ALL | LIMIT_IN_GUEST | (many_users ? 0 : LIMIT_ONE_USER);
}

int64_t guest_pids(const struct box *box)
{
	const json_t *limits = json_object_get(box->definition, "limits");
	return kernel_counts_per_box() ? json_get_int(limits, "pids", PIDS_DEFAULT) : 0;
}

int64_t emulated_pids(const struct box *box)
{
	return json_get_int(json_object_get(box->definition, "limits"), "pids",
			    EMULATED_PIDS_DEFAULT);
}

/* On v1, a thread that moves only itself does not wait for the kernel's lock on all forks, which
 * costs more than the rest of a create. */
static int open_members(const char *cgroup, bool unified, struct cgroups *cgroups,
			struct error *err)
{
	auto_free char *path = mem_printf("%s/%s", cgroup, unified ? "cgroup.procs" : "tasks");
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return fail_errno(err, "cannot open %s", path);
	cgroups->procs[cgroups->count++] = fd;
	return 0;
}

static int add_limit(const struct box *box, const struct controller *controller, double amount,
		     struct cgroups *cgroups, struct error *err)
{
	struct hierarchy hierarchy;
	if (hierarchy_open(controller->name, box->settings->cgroup_parent, &hierarchy, err) < 0)
		return -1;
	auto_free char *cgroup = ledger_create(box, hierarchy.parent, err);
	if (cgroup == NULL || controller->set(cgroup, hierarchy.unified, amount, err) < 0)
		return -1;
	if (controller->kind == LIMIT_MEMORY)
		cgroups->oom_counter = mem_printf(
			"%s/%s", cgroup, hierarchy.unified ? OOM_COUNTER_V2 : OOM_COUNTER_V1);
	return open_members(cgroup, hierarchy.unified, cgroups, err);
}

/* 0 if no cgroup is needed. */
static double pids_for_cgroup(const struct box *box, double asked, unsigned kinds)
{
	if (kinds & LIMIT_EMULATED)
		return (double)MIN((emulated_pids(box) + PIDS_HEADROOM) * THREADS_PER_EMULATED_PID,
				   PIDS_MAX);
	double pids = asked > 0 ? asked : PIDS_DEFAULT;
	if (!(kinds & LIMIT_IN_GUEST) || !kernel_counts_per_box())
		return pids;
	return kinds & LIMIT_ONE_USER ? 0 : pids + PIDS_HEADROOM;
}

/* On v2 the server can leave its cgroup only while it is alone there, so before any box runs. */
static void settle_server(const struct backend_settings *settings)
{
	struct hierarchy hierarchy;
	struct error ignored;
	hierarchy_open("pids", settings->cgroup_parent, &hierarchy, &ignored);
}

int cgroups_open(const struct box *box, unsigned kinds, struct cgroups *cgroups, struct error *err)
{
	*cgroups = (struct cgroups){0};
	settle_server(box->settings);
	/* All servers' trial boxes have one name. */
	if (box->definition == NULL)
		return 0;
	const json_t *limits = json_object_get(box->definition, "limits");
	for (const struct controller *each = controllers; each->name != NULL; each++) {
		double asked = json_number_value(json_object_get(limits, each->limit));
		double amount =
			each->kind == LIMIT_PIDS ? pids_for_cgroup(box, asked, kinds) : asked;
		if (!(kinds & each->kind) || amount == 0 ||
		    add_limit(box, each, amount, cgroups, err) == 0 || asked == 0)
			continue;
		cgroups_close(cgroups);
		err->code = E_INVALID;
		return error_wrap(err, "limits.%s cannot be enforced", each->limit);
	}
	return 0;
}

int cgroups_tighten(const struct box *box, struct error *err)
{
	struct cgroups cgroups;
	if (cgroups_open(box, LIMIT_MEMORY | LIMIT_CPUS, &cgroups, err) < 0)
		return -1;
	cgroups_close(&cgroups);
	return 0;
}

int cgroups_enter(const struct cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->count; i++)
		if (write(cgroups->procs[i], "0", 1) < 0)
			return -1;
	return 0;
}

int cgroups_open_oom_counter(const struct cgroups *cgroups)
{
	return cgroups->oom_counter == NULL ? -1 : open(cgroups->oom_counter, O_RDONLY | O_CLOEXEC);
}

void cgroups_close(struct cgroups *cgroups)
{
	for (size_t i = 0; i < cgroups->count; i++)
		close(cgroups->procs[i]);
	free(cgroups->oom_counter);
	*cgroups = (struct cgroups){0};
}

static void add_reason(json_t *reasons, const char *limit, const struct error *err)
{
	json_object_set_new(reasons, limit, json_from_text(err->message));
}

json_t *limits_unenforced(const struct backend_settings *settings)
{
	json_t *reasons = json_object();
	struct error err;
	for (const struct controller *each = controllers; each->name != NULL; each++) {
		struct hierarchy hierarchy;
		if (each->kind == LIMIT_PIDS && geteuid() != 0 && kernel_counts_per_box())
			continue;
		if (hierarchy_open(each->name, settings->cgroup_parent, &hierarchy, &err) < 0)
			add_reason(reasons, each->limit, &err);
	}
	if (disk_check(&err) < 0)
		add_reason(reasons, "disk_mb", &err);
	return reasons;
}
