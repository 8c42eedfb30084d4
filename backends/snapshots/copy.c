/* An ordinary user cannot read a file of mode 000, even its own. Changing the mode for a moment
 * would change a sandbox or a snapshot for good after a crash. So such trees are copied by a
 * process in a user namespace, where modes do not bind it. */
#include "backends/snapshots/copy.h"

#include "backends/mounts/idmap.h"
#include "backends/snapshots/walk.h"
#include "backends/tree.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPORT_EVERY_MS 100

/* Shared with that process. */
struct outcome {
	struct tally tally;
	int result;
	struct error err;
};

static int report(const struct copy *copy, const struct tally *tally, struct error *err)
{
	box_report(copy->box, "copying files: %ju so far, %ju MiB", (uintmax_t)tally->files,
		   (uintmax_t)(tally->bytes / MIB));
	return wait_pause(0, err);
}

static int make_target(const struct copy *copy, struct error *err)
{
	if (tree_remove(copy->target, err) < 0)
		return -1;
	return directory_create(copy->target, 0700) < 0
		       ? fail_errno(err, "cannot create %s", copy->target)
		       : 0;
}

/* It holds nothing of the server's, and dies with it. */
_Noreturn static void be_copier(const struct copy *copy, pid_t server, int alive,
				struct outcome *outcome)
{
	auto_free char *uid_map = mem_printf("%u %u 1\n", geteuid(), geteuid());
	auto_free char *gid_map = mem_printf("%u %u 1\n", getegid(), getegid());
	dup2(alive, STDIN_FILENO);
	closefrom(STDERR_FILENO + 1);
	if (idmap_enter_own(uid_map, gid_map) < 0)
		fail_errno(
			&outcome->err,
			"the sandbox has a file that its owner may not read; `chmod u+rX` it, or "
			"let the server create user namespaces");
	else if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == server)
		outcome->result = walk_trees(copy, &outcome->tally, NULL, &outcome->err);
	_exit(0);
}

static int await_copier(const struct copy *copy, int alive, const struct tally *tally,
			struct error *err)
{
	while (wait_for(alive, POLLIN, REPORT_EVERY_MS, "a copy", err) < 0)
		if (err->code != E_TIMEOUT || report(copy, tally, err) < 0)
			return -1;
	return 0;
}

static int run_copier(const struct copy *copy, struct outcome *outcome, struct error *err)
{
	auto_fd int ours = -1;
	auto_fd int theirs = -1;
	if (fd_pipe(&ours, &theirs) < 0)
		return fail_errno(err, "cannot create a pipe");
	pid_t server = getpid();
	sigset_t all;
	sigset_t before;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pid_t pid = fork();
	if (pid == 0)
		be_copier(copy, server, theirs, outcome);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (pid < 0)
		return fail_errno(err, "cannot start a process to copy files");
	fd_close(&theirs);
	int result = await_copier(copy, ours, &outcome->tally, err);
	kill(pid, SIGKILL);
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	if (result == 0)
		*err = outcome->err;
	return result < 0 ? -1 : outcome->result;
}

static int copy_whatever_the_modes(const struct copy *copy, struct error *err)
{
	struct outcome *outcome = mmap(NULL, sizeof *outcome, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (outcome == MAP_FAILED)
		return fail_errno(err, "cannot start a process to copy files");
	outcome->result = fail(&outcome->err, E_UNAVAILABLE,
			       "the process that copied the files was killed; try again");
	int result = make_target(copy, err) < 0 ? -1 : run_copier(copy, outcome, err);
	munmap(outcome, sizeof *outcome);
	return result;
}

int copy_trees(const struct copy *copy, struct error *err)
{
	struct tally tally = {0};
	int result = make_target(copy, err) < 0 ? -1 : walk_trees(copy, &tally, report, err);
	if (result < 0 && err->code == E_FORBIDDEN && geteuid() != 0)
		result = copy_whatever_the_modes(copy, err);
	struct error ignored;
	if (result < 0)
		tree_remove(copy->target, &ignored);
	return result;
}
