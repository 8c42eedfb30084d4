#include "guest/vm/workload.h"

#include "base/fd.h"
#include "base/log.h"
#include "base/spawn.h"
#include "guest/vm/root.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define CGROUPS "/sys/fs/cgroup"
#define CGROUP CGROUPS "/sandbox"
#define SYSTEM_MOUNT (MS_NOSUID | MS_NODEV | MS_NOEXEC)
#define FILES_MAX 1048576

static int write_setting(const char *path, const char *value)
{
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? -1 : fd_write_all(fd, value, strlen(value));
}

/* With nsdelegate, the limit cannot be raised from within the cgroup's namespace. The memory
 * controller is only for the guest to count kills by. */
static int make_cgroup(int64_t pids, struct error *err)
{
	if (mount("cgroup2", CGROUPS, "cgroup2", SYSTEM_MOUNT, "nsdelegate") < 0 ||
	    write_setting(CGROUPS "/cgroup.subtree_control", "+pids +memory") < 0 ||
	    mkdir(CGROUP, 0755) < 0 || write_setting(CGROUP "/pids.max", LOG_NUMBER(pids)) < 0)
		return fail_errno(err, "this kernel cannot limit the number of processes");
	return 0;
}

static const char *confine(void *unused)
{
	if (write_setting(CGROUP "/cgroup.procs", "0") < 0 || unshare(CLONE_NEWCGROUP) < 0 ||
	    umount(CGROUPS) < 0 ||
	    mount("cgroup2", CGROUPS, "cgroup2", SYSTEM_MOUNT, "nsdelegate") < 0)
		return "enter the cgroup";
	if (mount("proc", "/proc", "proc", SYSTEM_MOUNT, NULL) < 0)
		return "mount /proc";
	/* The kernel's own limits follow from the memory, and may be below the cgroup's. */
	struct rlimit unlimited = {RLIM_INFINITY, RLIM_INFINITY};
	if (setrlimit(RLIMIT_NPROC, &unlimited) < 0 ||
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){FILES_MAX, FILES_MAX}) < 0)
		return "raise the limits";
	/* With it, root could open the guest's link and spool through /proc. */
	return prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE) < 0 ? "drop a capability" : NULL;
}

/* In memory if the disk has no room for another file. */
static int open_spool(struct error *err)
{
	int fd = open("/", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (fd < 0)
		fd = open("/run", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	return fd < 0 ? fail_errno(err, "cannot create a spool file") : fd;
}

pid_t workload_start(const json_t *settings, int link, struct error *err)
{
	clearenv();
	const char *name;
	const json_t *value;
	json_object_foreach (json_object_get(settings, "env"), name, value)
		setenv(name, json_string_value(value), 1);
	auto_fd int spool = open_spool(err);
	if (spool < 0 || make_cgroup(json_get_int(settings, "pids", 0), err) < 0)
		return -1;
	if (unshare(CLONE_NEWPID) < 0)
		return fail_errno(err, "cannot create a PID namespace");
	const char *spool_bytes = LOG_NUMBER(json_get_int(settings, "spool_bytes", 0));
	const char *argv[] = {ROOT_GUEST_PATH, "--serial-fd", "3", "--spool-fd", "4",
			      "--spool-bytes", spool_bytes,   NULL};
	return spawn(&(struct spawn){.argv = argv,
				     .cwd = access("/workspace/", X_OK) == 0 ? "/workspace" : "/",
				     .fds = (int[]){-1, -1, STDERR_FILENO, link, spool},
				     .fd_count = 5,
				     .new_session = true,
				     .prepare = confine},
		     err);
}
