#include "backends/images/producer.h"

#include "backends/box_files.h"
#include "backends/tool.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOBODY 65534

static const char *confine(void *unused)
{
	const char *failure = geteuid() == 0 ? drop_root(NOBODY) : NULL;
	if (failure != NULL)
		return failure;
	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 ? "drop privileges"
							  : die_with_server(NULL);
}

int producer_start(struct producer *producer, const char *const *argv, const char *package,
		   int input, struct error *err)
{
	*producer = (struct producer){
		.name = argv[0], .output = -1, .errors = memfd_create("errors", MFD_CLOEXEC)};
	auto_fd int theirs = -1;
	if (producer->errors < 0 || fd_pipe(&producer->output, &theirs) < 0)
		return fail_errno(err, "cannot run %s", argv[0]);
	fcntl(theirs, F_SETPIPE_SZ, MIB);
	const char *path = getenv("PATH");
	auto_free char *search = path == NULL ? NULL : mem_printf("PATH=%s", path);
	struct spawn request = {.argv = argv,
				.env = input >= 0 ? (const char *const[]){search, NULL} : NULL,
				.cwd = "/",
				.fds = (int[]){input, theirs, producer->errors},
				.fd_count = 3,
				.new_session = true,
				.prepare = input >= 0 ? confine : die_with_server,
				.prepare_is_light = true};
	if (child_start(&producer->child, &request, err) < 0)
		return tool_explain_missing(argv[0], package, err);
	return 0;
}

int producer_finish(struct producer *producer, struct error *err)
{
	if (wait_for(producer->child.pidfd, POLLIN, WAIT_SHORT_MS, producer->name, err) < 0)
		return -1;
	if (child_succeeded(&producer->child))
		return 0;
	auto_buf struct buf tail = {0};
	log_tail(producer->errors, &tail);
	return fail(err, E_INVALID, "%s failed: %s", producer->name,
		    tail.length > 0 ? buf_text(&tail) : "it gave no message");
}

void producer_close(struct producer *producer)
{
	if (producer->name == NULL)
		return;
	/* It is not reaped yet, so the group is still its own. */
	if (producer->child.pid > 0)
		kill(-producer->child.pid, SIGKILL);
	child_release(&producer->child);
	fd_close(&producer->output);
	fd_close(&producer->errors);
	producer->name = NULL;
}
