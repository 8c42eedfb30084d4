#include "backends/bubblewrap/seccomp.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILTER_MAX (64 * KIB)
/* Older headers and libseccomp lack it. New calls have one number on all our architectures. */
#define FCHMODAT2 452
#ifdef __s390__
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

/* Most need a capability anyway; refusing them keeps the workload from their kernel code. */
static const char *const forbidden[] = {
	/* Namespaces and mounts. */
	"setns", "mount", "umount2", "pivot_root", "chroot", "fsopen", "fsconfig", "fsmount",
	"fspick", "move_mount", "open_tree", "open_tree_attr", "mount_setattr", "open_by_handle_at",
	/* Keyrings, which no namespace separates. */
	"add_key", "keyctl", "request_key",
	/* Large or fragile parts of the kernel. */
	"bpf", "perf_event_open", "userfaultfd", "fanotify_init", "modify_ldt", "uselib",
	/* The machine itself. */
	"init_module", "finit_module", "delete_module", "kexec_load", "kexec_file_load", "reboot",
	"swapon", "swapoff", "acct", "syslog", "quotactl", "quotactl_fd", "settimeofday",
	"clock_settime", "iopl", "ioperm", "vhangup"};

/* Reported as missing, so that programs fall back. A filter cannot read clone3's flags. */
static const char *const missing[] = {"clone3", "io_uring_setup", "io_uring_enter",
				      "io_uring_register"};

static const char *const changing_owner[] = {"chown",   "fchown",   "lchown",  "fchownat",
					     "chown32", "fchown32", "lchown32"};

static int refuse_all(scmp_filter_ctx filter, const char *const *names, size_t count, int number)
{
	int status = 0;
	for (size_t i = 0; i < count && status == 0; i++) {
		/* Negative if this architecture lacks the call, or libseccomp is older than it. */
		int call = seccomp_syscall_resolve_name(names[i]);
		if (call >= 0)
			status = seccomp_rule_add(filter, SCMP_ACT_ERRNO(number), call, 0);
	}
	return status;
}

static int refuse_if(scmp_filter_ctx filter, int call, int number, struct scmp_arg_cmp condition)
{
	return seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(number), call, 1, &condition);
}

static int refuse_calls(scmp_filter_ctx filter)
{
	int status = refuse_all(filter, forbidden, COUNT(forbidden), EPERM);
	return status != 0 ? status : refuse_all(filter, missing, COUNT(missing), ENOSYS);
}

/* Without CAP_SYS_ADMIN, every other kind of namespace needs a user namespace first. */
static int refuse_user_namespaces(scmp_filter_ctx filter)
{
	struct scmp_arg_cmp flags = SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_NEWUSER, CLONE_NEWUSER);
	int status = refuse_if(filter, SCMP_SYS(unshare), EPERM, flags);
	flags.arg = CLONE_FLAGS_ARGUMENT;
	return status != 0 ? status : refuse_if(filter, SCMP_SYS(clone), EPERM, flags);
}

/* The kernel ignores a request's upper 32 bits, so the filter must too. */
static int refuse_terminal_injection(scmp_filter_ctx filter)
{
	struct scmp_arg_cmp request = SCMP_A1(SCMP_CMP_MASKED_EQ, UINT32_MAX, TIOCSTI);
	int status = refuse_if(filter, SCMP_SYS(ioctl), EPERM, request);
	request.datum_b = TIOCLINUX;
	return status != 0 ? status : refuse_if(filter, SCMP_SYS(ioctl), EPERM, request);
}

/* Some families, such as vsock, reach past a network namespace. */
static int refuse_unusual_sockets(scmp_filter_ctx filter)
{
	int status =
		refuse_if(filter, SCMP_SYS(socket), EAFNOSUPPORT, SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
	for (int family = 0; family < AF_NETLINK && status == 0; family++)
		if (family != AF_UNIX && family != AF_INET && family != AF_INET6)
			status = refuse_if(filter, SCMP_SYS(socket), EAFNOSUPPORT,
					   SCMP_A0(SCMP_CMP_EQ, family));
	return status != 0 ? status
			   : refuse_if(filter, SCMP_SYS(socketpair), EAFNOSUPPORT,
				       SCMP_A0(SCMP_CMP_NE, AF_UNIX));
}

static int refuse_mode_bit(scmp_filter_ctx filter, mode_t bit, int chmod_errno)
{
	static const struct {
		int call;
		unsigned mode; /* which argument that is */
		int flag;      /* that the one before it must have, for the mode to count */
		bool is_chmod;
	} calls[] = {
		{SCMP_SYS(chmod), 1, 0, true},           {SCMP_SYS(fchmod), 1, 0, true},
		{SCMP_SYS(fchmodat), 2, 0, true},        {FCHMODAT2, 2, 0, true},
		{SCMP_SYS(creat), 1, 0, false},          {SCMP_SYS(mknod), 1, 0, false},
		{SCMP_SYS(mknodat), 2, 0, false},        {SCMP_SYS(open), 2, O_CREAT, false},
		{SCMP_SYS(open), 2, O_TMPFILE, false},   {SCMP_SYS(openat), 3, O_CREAT, false},
		{SCMP_SYS(openat), 3, O_TMPFILE, false},
	};
	int status = 0;
	for (size_t i = 0; i < COUNT(calls) && status == 0; i++) {
		struct scmp_arg_cmp conditions[] = {
			SCMP_CMP(calls[i].mode, SCMP_CMP_MASKED_EQ, bit, bit),
			SCMP_CMP(calls[i].mode - 1, SCMP_CMP_MASKED_EQ, calls[i].flag,
				 calls[i].flag),
		};
		int number = calls[i].is_chmod ? chmod_errno : EPERM;
		if (calls[i].call >= 0)
			status = seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(number),
							calls[i].call, calls[i].flag != 0 ? 2 : 1,
							conditions);
	}
	return status;
}

/* On the host, a setuid file in a mount would let anyone who can run it become the directory's
 * owner, who may be root. A filter cannot read openat2's mode. */
static int refuse_setuid(scmp_filter_ctx filter, int chmod_errno)
{
	int status = refuse_mode_bit(filter, S_ISUID, chmod_errno);
	if (status == 0)
		status = refuse_mode_bit(filter, S_ISGID, chmod_errno);
	return status != 0 ? status
			   : refuse_all(filter, (const char *const[]){"openat2"}, 1, ENOSYS);
}

/* Returns 0 or a negative errno, as libseccomp does. */
static int compile(int fd, unsigned traits)
{
	static int (*const rules[])(scmp_filter_ctx) = {refuse_calls, refuse_user_namespaces,
							refuse_terminal_injection,
							refuse_unusual_sockets};
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	if (filter == NULL)
		return -ENOMEM;
	/* Another ABI has other numbers, and would get around the rules. */
	int status = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
	/* A tree, which the kernel installs sooner than a list. An older libseccomp may refuse. */
	seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	for (size_t i = 0; i < COUNT(rules) && status == 0; i++)
		status = rules[i](filter);
	if (status == 0 && (traits & FILTER_WRITES_TO_HOST))
		status = refuse_setuid(filter, traits & FILTER_INSTALLS_PACKAGES ? 0 : EPERM);
	if (status == 0 && (traits & FILTER_ONE_OWNER))
		status = refuse_all(filter, changing_owner, COUNT(changing_owner), 0);
	if (status == 0)
		status = seccomp_export_bpf(filter, fd);
	seccomp_release(filter);
	return status;
}

static int build(struct buf *program, unsigned traits, struct error *err)
{
	auto_fd int fd = memfd_create("seccomp", MFD_CLOEXEC);
	int status = fd < 0 ? -errno : compile(fd, traits);
	if (status == 0 && lseek(fd, 0, SEEK_SET) == 0 && fd_read_all(fd, program, FILTER_MAX) == 0)
		return 0;
	if (status != 0)
		errno = -status;
	fail_errno(err, "cannot build the seccomp filter");
	buf_free(program);
	return -1;
}

const struct buf *sandbox_filter(unsigned traits, struct error *err)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct buf programs[FILTER_VARIANTS];
	struct buf *program = &programs[traits];
	pthread_mutex_lock(&lock);
	int status = program->length > 0 ? 0 : build(program, traits, err);
	pthread_mutex_unlock(&lock);
	return status < 0 ? NULL : program;
}
