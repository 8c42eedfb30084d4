#include "backends/limits/controllers.h"

#include "backends/limits/hierarchy.h"
#include "base/log.h"

#include <errno.h>
#include <sys/sysinfo.h>

#define CPU_PERIOD_US 100000

static bool has_swap(void)
{
	struct sysinfo machine;
	return sysinfo(&machine) < 0 || machine.totalswap > 0;
}

static int set_memory(const char *cgroup, bool unified, double megabytes, struct error *err)
{
	auto_free char *bytes = mem_printf("%.0f", megabytes * MIB);
	if (cgroup_write(cgroup, unified ? "memory.max" : "memory.limit_in_bytes", bytes, err) < 0)
		return -1;
	if (cgroup_write(cgroup, unified ? "memory.swap.max" : "memory.memsw.limit_in_bytes",
			 unified ? "0" : bytes, err) == 0)
		return 0;
	if (err->code != E_NOT_FOUND)
		return -1;
	return has_swap() ? fail(err, E_INVALID,
				 "this kernel does not count swap; boot it with swapaccount=1, or "
				 "turn swap off")
			  : 0;
}

static int set_cpus(const char *cgroup, bool unified, double cpus, struct error *err)
{
	auto_free char *quota = mem_printf("%.0f", cpus * CPU_PERIOD_US);
	auto_free char *both = mem_printf("%s %d", quota, CPU_PERIOD_US);
	if (unified)
		return cgroup_write(cgroup, "cpu.max", both, err);
	if (cgroup_write(cgroup, "cpu.cfs_period_us", LOG_NUMBER(CPU_PERIOD_US), err) < 0)
		return -1;
	if (cgroup_write(cgroup, "cpu.cfs_quota_us", quota, err) == 0)
		return 0;
	return errno == EINVAL ? error_wrap(err, "ask for no more than the parent cgroup has") : -1;
}

static int set_pids(const char *cgroup, bool unified, double pids, struct error *err)
{
	return cgroup_write(cgroup, "pids.max", LOG_NUMBER((int64_t)pids), err);
}

const struct controller controllers[] = {
	{LIMIT_MEMORY, "memory", "memory_mb", set_memory},
	{LIMIT_CPUS, "cpu", "cpus", set_cpus},
	{LIMIT_PIDS, "pids", "pids", set_pids},
	{0},
};
