#include "backends/ssh/remote/unconfined.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/layout.h"
#include "backends/limits/limits.h"
#include "backends/record.h"
#include "backends/snapshots/snapshots.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/spawn.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int create(const struct box *box, struct error *err)
{
	auto_free char *workspace = box_path_of(box, BOX_WORKSPACE);
	struct cgroups cgroups;
	if (snapshot_settle(box, err) < 0)
		return -1;
	if (directory_create(workspace, 0700) < 0)
		return fail_errno(err, "cannot create %s", workspace);
	if (cgroups_open(box, LIMIT_ALL, &cgroups, err) < 0)
		return -1;
	cgroups_close(&cgroups);
	return 0;
}

static const char *prepare_guest(void *cgroups)
{
	umask(022);
	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
		return "tie it to its warden";
	return cgroups_enter(cgroups) < 0 ? "enter the sandbox's cgroups" : NULL;
}

/* The login's environment is kept, less what describes this one connection. */
static void set_environment(void)
{
	unsetenv("SSH_CLIENT");
	unsetenv("SSH_CONNECTION");
	unsetenv("PWD");
	setenv("LANG", "C.UTF-8", 0);
}

static pid_t spawn_guest(const struct box *box, struct error *err)
{
	auto_free char *workspace = box_path_of(box, BOX_WORKSPACE);
	auto_fd int log = box_open_log(box, err);
	auto_fd int listener = log < 0 ? -1 : box_listen(box, err);
	auto_fd int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	struct cgroups cgroups;
	if (listener < 0 || cgroups_open(box, LIMIT_ALL, &cgroups, err) < 0)
		return -1;
	if (setsid() < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || dup2(null, STDIN_FILENO) < 0 ||
	    dup2(null, STDOUT_FILENO) < 0 || dup2(log, STDERR_FILENO) < 0)
		return fail_errno(err, "cannot leave the login's session");
	set_environment();
	auto_fd int oom_counter = cgroups_open_oom_counter(&cgroups);
	/* The kernel counts the whole account here, so a number that was asked for is left to the
	 * cgroup. */
	bool has_number =
		json_object_get(json_object_get(box->definition, "limits"), "pids") != NULL;
	const char *const argv[] = {box->settings->guest_path,
				    "--listen-fd=3",
				    "--spool-directory",
				    box->directory,
				    "--spool-bytes",
				    LOG_NUMBER(box->settings->spool_bytes),
				    "--pids",
				    LOG_NUMBER(has_number ? 0 : PIDS_DEFAULT),
				    oom_counter >= 0 ? "--oom-fd=4" : NULL,
				    NULL};
	return spawn(&(struct spawn){.argv = argv,
				     .cwd = workspace,
				     .fds = (int[]){-1, -1, log, listener, oom_counter},
				     .fd_count = oom_counter >= 0 ? 5 : 4,
				     .new_session = true,
				     .prepare = prepare_guest,
				     .context = &cgroups},
		     err);
}

/* Their own children then become ours. */
static void kill_children(void)
{
	DIR *processes = opendir("/proc");
	if (processes == NULL)
		return;
	for (const struct dirent *entry; (entry = readdir(processes)) != NULL;) {
		pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
		siginfo_t status;
		/* This succeeds only for a child, whose pid cannot pass to another meanwhile. */
		if (pid > 0 &&
		    waitid(P_PID, (id_t)pid, &status, WEXITED | WNOHANG | WNOWAIT) == 0) {
			pid_t group = getpgid(pid);
			kill(group > 1 && group != getpgrp() ? -group : pid, SIGKILL);
		}
	}
	closedir(processes);
}

/* Returns whether any is left. */
static bool reap_children(void)
{
	pid_t reaped;
	while ((reaped = waitpid(-1, NULL, WNOHANG)) > 0)
		continue;
	return reaped == 0;
}

/* Tells `report` how the start went, as a struct error. */
__attribute__((noreturn)) static void be_warden(const struct box *box, int report)
{
	struct error err = {0};
	pid_t guest = spawn_guest(box, &err);
	bool runs = guest > 0 && record_write(box, guest, getpid(), &err) == 0;
	if (runs)
		err.code = E_NONE;
	fd_write_all(report, &err, sizeof err);
	/* This lets go of the box's lock, which has kept a stop from missing the guest. */
	close_descriptors_from(STDERR_FILENO + 1);
	while (runs && wait(NULL) != guest)
		continue;
	do
		kill_children();
	while (reap_children() && usleep(1000) == 0);
	_exit(EXIT_SUCCESS);
}

static int start(const struct box *box, struct error *err)
{
	auto_fd int report = -1;
	auto_fd int far_end = -1;
	pid_t warden = fd_pipe(&report, &far_end) < 0 ? -1 : fork();
	if (warden < 0)
		return fail_errno(err, "cannot start the guest");
	if (warden == 0)
		be_warden(box, far_end);
	fd_close(&far_end);
	if (read(report, err, sizeof *err) != sizeof *err)
		return fail(err, E_UNAVAILABLE, "the guest's warden was killed");
	return err->code == E_NONE ? 0 : -1;
}

static int stop(const struct box *box, struct error *err)
{
	return record_stop(box, err) < 0 ? -1 : cgroups_remove(box, err);
}

static int destroy(const struct box *box, struct error *err)
{
	return 0;
}

const struct backend unconfined_backend = {
	.create = create,
	.start = start,
	.connect = box_connect,
	.stop = stop,
	.destroy = destroy,
};
