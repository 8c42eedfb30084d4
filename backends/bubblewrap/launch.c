#include "backends/bubblewrap/launch.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/diagnosis.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/layout.h"
#include "backends/bubblewrap/seccomp.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/child.h"
#include "backends/record.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/json.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define INFO_MAX (4 * KIB)

/* Files of the host's other users show as nobody's. */
static const char passwd[] = "root:x:0:0:root:/root:/usr/sbin/nologin\n" USER_NAME ":x:" USER_ID
			     ":" USER_ID "::" USER_HOME ":" USER_SHELL "\n"
			     "nobody:x:65534:65534::/nonexistent:/usr/sbin/nologin\n";
static const char group[] = "root:x:0:\n" USER_NAME ":x:" USER_ID ":\nnogroup:x:65534:\n";

struct launch {
	const struct box *box;
	bool trial;
	struct child bubblewrap;
	int info;
	int gate;
};

static int open_storage(const struct box *box, int *fds, struct error *err)
{
	auto_free char *spool = box_path_of(box, BOX_SPOOL);
	if ((fds[FD_LOG] = box_open_log(box, err)) < 0)
		return -1;
	fds[FD_SPOOL] = open(spool, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (fds[FD_SPOOL] < 0 || unlink(spool) < 0)
		return fail_errno(err, "cannot create %s", spool);
	fds[FD_LISTENER] = box_listen(box, err);
	return fds[FD_LISTENER] < 0 ? -1 : 0;
}

static int open_bytes(int *fd, const void *bytes, size_t length)
{
	*fd = memfd_create("sandbar", MFD_CLOEXEC);
	if (*fd < 0 || fd_write_all(*fd, bytes, length) < 0)
		return -1;
	return (int)lseek(*fd, 0, SEEK_SET);
}

/* Only what everyone may read. */
static void open_copies(int *fds)
{
	for (size_t i = 0; i < COPIES; i++) {
		struct stat status;
		fds[i] = open(copied_configuration[i], O_RDONLY | O_CLOEXEC);
		if (fds[i] >= 0 && (fstat(fds[i], &status) < 0 || !(status.st_mode & S_IROTH)))
			fd_close(&fds[i]);
	}
}

static int open_host_etc(int *fds)
{
	open_copies(fds + FD_COPIES);
	return open_bytes(&fds[FD_PASSWD], passwd, strlen(passwd)) < 0
		       ? -1
		       : open_bytes(&fds[FD_GROUP], group, strlen(group));
}

static unsigned traits_of(const struct identity *identity)
{
	unsigned traits = shares_any_writable(identity->shares) ? FILTER_WRITES_TO_HOST : 0;
	if (identity->root != NULL)
		traits |= FILTER_INSTALLS_PACKAGES | (identity->separate ? 0 : FILTER_ONE_OWNER);
	return traits;
}

static int open_contents(const char *hostname, const struct identity *identity, int *fds,
			 struct error *err)
{
	const struct buf *filter = sandbox_filter(traits_of(identity), err);
	if (filter == NULL)
		return -1;
	auto_free char *hosts =
		mem_printf("127.0.0.1 localhost\n::1 localhost\n127.0.1.1 %s\n", hostname);
	if (open_bytes(&fds[FD_SECCOMP], filter->data, filter->length) < 0 ||
	    (identity->root == NULL && open_host_etc(fds) < 0) ||
	    open_bytes(&fds[FD_HOSTS], hosts, strlen(hosts)) < 0)
		return fail_errno(err, "cannot prepare the sandbox's files");
	return 0;
}

/* Bubblewrap closes each that its arguments name, and would pass any other on to the guest. */
static int open_shares(const struct identity *identity, int *fds, struct error *err)
{
	for (size_t i = 0; i < identity->shares->count; i++) {
		const struct share *share = &identity->shares->items[i];
		int status = 0;
		if (share->kind == SHARE_TEXT)
			status = open_bytes(&fds[i], share->text, strlen(share->text));
		else if (share->fd >= 0 && !identity->separate)
			status = fds[i] = fcntl(share->fd, F_DUPFD_CLOEXEC, 0);
		if (status < 0)
			return fail_errno(err, "cannot prepare %s", share->target);
	}
	return 0;
}

/* Bubblewrap's end is open for reading too. Otherwise our death would make its report fail, and
 * leave its child waiting for it forever. */
static int open_info(struct launch *launch, int *theirs, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot create a pipe");
	launch->info = ends[0];
	auto_fd int write_only = ends[1];
	auto_free char *path = mem_printf("/proc/self/fd/%d", write_only);
	*theirs = open(path, O_RDWR | O_CLOEXEC);
	return *theirs < 0 ? fail_errno(err, "cannot open %s", path) : 0;
}

static int open_gate(struct launch *launch, int *theirs, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot create a socket pair");
	launch->gate = ends[0];
	*theirs = ends[1];
	return fd_write_all(*theirs, "", 1) < 0 ? fail_errno(err, "cannot write to a socket") : 0;
}

static int start_bubblewrap(struct launch *launch, struct identity *identity, const int *fds,
			    size_t fd_count, struct error *err)
{
	/* This only finds bubblewrap, which gives the sandbox another PATH. */
	const char *path = getenv("PATH");
	auto_free char *search = path == NULL ? NULL : mem_printf("PATH=%s", path);
	struct arguments arguments = arguments_build(launch->box, identity, fds, launch->trial);
	struct spawn request = {
		.argv = (const char *const *)arguments.items,
		.env = (const char *const[]){search, NULL},
		.cwd = "/",
		.fds = fds,
		.fd_count = (int)fd_count,
		.new_session = true,
		.prepare = identity_assume,
		.context = identity,
		.prepare_is_light = true,
	};
	int status = child_start(&launch->bubblewrap, &request, err);
	arguments_free(&arguments);
	return status < 0 ? diagnose_spawn(err) : 0;
}

static int spawn_bubblewrap(struct launch *launch, struct error *err)
{
	const char *guest_path = launch->box->settings->guest_path;
	struct identity identity;
	if (identity_load(&identity, launch->box->directory, guest_path, err) < 0 ||
	    diagnose_guest(guest_path, identity.separate, err) < 0)
		return -1;
	auto_shares struct shares shares = {0};
	auto_root struct root root = {0};
	if ((image_wanted(launch->box->definition) &&
	     in_image_open(launch->box, &root, &identity, err) < 0) ||
	    sharing_open(launch->box, &identity, &shares, err) < 0)
		return -1;
	identity.shares = &shares;
	identity.without_sys = true;
	int fds[SPAWN_FDS_MAX];
	size_t fd_count = FD_SHARES + shares.count;
	if (fd_count > COUNT(fds))
		return fail(err, E_INVALID, "%zu mounts are too many; share less", shares.count);
	for (size_t i = 0; i < COUNT(fds); i++)
		fds[i] = -1;
	if (cgroups_open(launch->box, limits_for_guest(launch->box), &identity.cgroups, err) < 0)
		return -1;
	fds[FD_OOM_COUNTER] = cgroups_open_oom_counter(&identity.cgroups);
	bool failed = open_storage(launch->box, fds, err) < 0 ||
		      open_contents(launch->box->hostname, &identity, fds, err) < 0 ||
		      open_shares(&identity, fds + FD_SHARES, err) < 0 ||
		      open_info(launch, &fds[FD_INFO], err) < 0 ||
		      open_gate(launch, &fds[FD_HOSTNAME], err) < 0 ||
		      start_bubblewrap(launch, &identity, fds, fd_count, err) < 0;
	for (size_t i = 0; i < COUNT(fds); i++)
		fd_close(&fds[i]);
	cgroups_close(&identity.cgroups);
	return failed ? -1 : 0;
}

/* Returns 0 if bubblewrap ended without a report. */
static pid_t read_guest_pid(int info)
{
	auto_buf struct buf text = {0};
	if (fd_read_all(info, &text, INFO_MAX) < 0)
		return 0;
	struct error ignored;
	auto_json json_t *report =
		json_parse(buf_text(&text), text.length, JSON_DEPTH_DEFAULT, &ignored);
	return (pid_t)json_get_int(report, "child-pid", 0);
}

static int admit(struct launch *launch, struct error *err)
{
	if (wait_for(launch->info, POLLIN, WAIT_SHORT_MS, "bubblewrap to create namespaces", err) <
	    0)
		return -1;
	pid_t guest = read_guest_pid(launch->info);
	if (guest <= 0)
		return diagnose_boot(launch->box, err);
	if (record_write(launch->box, guest, launch->bubblewrap.pid, err) < 0)
		return err->code == E_NOT_FOUND ? diagnose_boot(launch->box, err) : -1;
	auto_free char *hostname = mem_printf("%s\n", launch->box->hostname);
	char unread;
	if (send(launch->gate, hostname, strlen(hostname), MSG_NOSIGNAL) < 0 ||
	    recv(launch->gate, &unread, 1, 0) < 0 || shutdown(launch->gate, SHUT_WR) < 0)
		return diagnose_boot(launch->box, err);
	return 0;
}

static int confirm(struct launch *launch, struct error *err)
{
	if (wait_for(launch->gate, POLLIN, WAIT_SHORT_MS, "bubblewrap to mount the sandbox's files",
		     err) < 0)
		return -1;
	/* This fails, rather than ends, if bubblewrap died before it read the last file. */
	char byte;
	if (recv(launch->gate, &byte, 1, 0) != 0)
		return diagnose_boot(launch->box, err);
	fd_close(&launch->gate);
	return 0;
}

static int judge_trial(const struct launch *launch, struct error *err)
{
	if (wait_for(launch->bubblewrap.pidfd, POLLIN, WAIT_SHORT_MS, "bubblewrap to exit", err) <
	    0)
		return -1;
	return child_succeeded(&launch->bubblewrap) ? 0 : diagnose_boot(launch->box, err);
}

/* Ends a launch that was not confirmed. */
static void finish(struct launch *launch)
{
	/* Bubblewrap is not reaped yet, so the group is still its own. */
	if (launch->gate >= 0 && launch->bubblewrap.pid > 0)
		kill(-launch->bubblewrap.pid, SIGKILL);
	fd_close(&launch->gate);
	fd_close(&launch->info);
	child_release(&launch->bubblewrap);
}

static int launch_box(const struct box *box, bool trial, struct error *err)
{
	struct launch launch = {.box = box, .trial = trial, .info = -1, .gate = -1};
	bool failed = spawn_bubblewrap(&launch, err) < 0 || admit(&launch, err) < 0 ||
		      confirm(&launch, err) < 0 || (trial && judge_trial(&launch, err) < 0);
	finish(&launch);
	return failed ? -1 : 0;
}

int launch_guest(const struct box *box, struct error *err)
{
	return launch_box(box, false, err);
}

int launch_trial(const struct box *box, struct error *err)
{
	return launch_box(box, true, err);
}
