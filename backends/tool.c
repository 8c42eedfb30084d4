#include "backends/tool.h"

#include "backends/box_files.h"
#include "backends/child.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_BYTES_MAX (16 * MIB)

int tool_explain_missing(const char *program, const char *package, struct error *err)
{
	if (err->code == E_NOT_FOUND && package != NULL)
		return fail(err, E_UNAVAILABLE,
			    "%s is not in the server's PATH: run `sudo apt-get install %s`",
			    program, package);
	err->code = E_UNAVAILABLE;
	return -1;
}

static int await_tool(const struct tool *tool, const struct child *child, int errors,
		      struct error *err)
{
	int waited = wait_for(child->pidfd, POLLIN,
			      tool->timeout_ms > 0 ? tool->timeout_ms : WAIT_SHORT_MS,
			      tool->argv[0], err);
	if (waited < 0)
		kill(-child->pid, SIGKILL);
	int status = 0;
	waitpid(child->pid, &status, 0);
	if (waited < 0)
		return -1;
	if (tool->exit_code != NULL && WIFEXITED(status))
		*tool->exit_code = WEXITSTATUS(status);
	if (status == 0)
		return 0;
	auto_buf struct buf tail = {0};
	log_tail(errors, &tail);
	return fail(err, E_UNAVAILABLE, "%s failed: %s", tool->argv[0],
		    tail.length > 0 ? buf_text(&tail) : "it gave no message");
}

int tool_run(const struct tool *tool, struct error *err)
{
	if (tool->exit_code != NULL)
		*tool->exit_code = -1;
	const char *text = tool->input != NULL ? tool->input : "";
	auto_fd int input = memfd_create("input", MFD_CLOEXEC);
	auto_fd int output = memfd_create("output", MFD_CLOEXEC);
	auto_fd int errors = memfd_create("errors", MFD_CLOEXEC);
	if (input < 0 || output < 0 || errors < 0 || fd_write_all(input, text, strlen(text)) < 0 ||
	    lseek(input, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot run %s", tool->argv[0]);
	struct spawn request = {.argv = tool->argv,
				.env = tool->env,
				.cwd = "/",
				.fds = (int[]){input, tool->output != NULL ? output : -1, errors},
				.fd_count = 3,
				.new_session = true,
				.prepare = die_with_server,
				.prepare_is_light = true};
	struct child child;
	if (child_start(&child, &request, err) < 0)
		return tool_explain_missing(tool->argv[0], tool->package, err);
	auto_fd int pidfd = child.pidfd;
	if (await_tool(tool, &child, errors, err) < 0)
		return -1;
	if (tool->output != NULL && (lseek(output, 0, SEEK_SET) < 0 ||
				     fd_read_all(output, tool->output, OUTPUT_BYTES_MAX) < 0))
		return fail_errno(err, "cannot read what %s printed", tool->argv[0]);
	return 0;
}
