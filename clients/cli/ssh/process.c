#include "clients/cli/ssh/process.h"

#include "base/fd.h"
#include "base/spawn.h"

#include <errno.h>
#include <string.h>
#include <sys/wait.h>

#define ARGUMENTS_MAX 32

/* Runs ssh on descriptor 3 until standard input, the lifeline, closes. ssh by itself would linger
 * on a dead network. It keeps SIGINT ignored if it starts that way. */
#define GUARD(victim)                                                                              \
	"trap '' INT QUIT; ssh \"$@\" <&3 >&3 3<&- & exec 3<&- 2>/dev/null; trap '' HUP TERM; "    \
	"read -r _; kill " victim "; kill -CONT " victim "; wait $!"

/* A command over SSH gets a short PATH. The last two are where scripts/start builds. */
#define USUAL_PLACES                                                                               \
	"\"$(command -v sandbar)\" \"$HOME/.local/bin/sandbar\" \"$HOME/bin/sandbar\" "            \
	"/usr/local/bin/sandbar \"$HOME/sandbar/build/release/sandbar\" "                          \
	"\"$HOME/src/sandbar/build/release/sandbar\""

/* Any login shell passes this on as it is: the quotes hold no quote, backslash, ! or line end. */
static char *remote_command(const struct ssh_request *request)
{
	const char *program = request->address->program;
	auto_free char *places = program == NULL     ? mem_strdup(USUAL_PLACES)
				 : program[0] == '~' ? mem_printf("\"$HOME%s\"", program + 1)
						     : mem_printf("\"%s\"", program);
	return mem_printf("exec sh -c 'unset SANDBAR_URL; for p in %s; do test -f \"$p\" && "
			  "test -x \"$p\" && exec \"$p\" relay %s; done; exit %d'",
			  places, request->relay_options, SSH_EXIT_NO_SANDBAR);
}

static const char **add_option(const char **next, const char *option, const char *value)
{
	if (value != NULL) {
		*next++ = option;
		*next++ = value;
	}
	return next;
}

static void list_arguments(const char **next, const struct ssh_request *request,
			   const char *command)
{
	*next++ = "/bin/sh";
	/* In a session of its own, the whole group goes, with any ProxyCommand. */
	next = add_option(next, "-c", request->prompts ? GUARD("$!") : GUARD("0"));
	*next++ = "sh";
	/* The user's settings for logging in to this host do not suit a pipe: no terminal, command
	 * or forwarding, and no master that would stay behind. */
	*next++ = "-Tax";
	next = add_option(next, "-o", "RemoteCommand=none");
	next = add_option(next, "-o", "ClearAllForwardings=yes");
	next = add_option(next, "-o", "ControlMaster=no");
	next = add_option(next, "-o", request->avoids_master ? "ControlPath=none" : NULL);
	next = add_option(next, "-o", request->prompts ? NULL : "BatchMode=yes");
	next = add_option(next, "-l", request->address->user);
	next = add_option(next, "-p", request->address->port);
	next = add_option(next, "--", request->address->host);
	*next = command;
}

int ssh_process_start(struct ssh_process *process, const struct ssh_request *request,
		      struct error *err)
{
	auto_fd int stream = -1, far_stream = -1;
	auto_fd int errors = -1, far_errors = -1;
	auto_fd int lifeline = -1, far_lifeline = -1;
	if (fd_socket_pair(&stream, &far_stream) < 0 || fd_pipe(&errors, &far_errors) < 0 ||
	    fd_pipe(&far_lifeline, &lifeline) < 0 || fd_set_nonblocking(stream) < 0 ||
	    fd_set_nonblocking(errors) < 0)
		return fail_errno(err, "cannot start ssh");
	auto_free char *command = remote_command(request);
	const char *argv[ARGUMENTS_MAX] = {0};
	list_arguments(argv, request, command);
	int fds[] = {far_lifeline, -1, far_errors, far_stream};
	pid_t pid = spawn(&(struct spawn){.argv = argv,
					  .fds = fds,
					  .fd_count = COUNT(fds),
					  .new_session = !request->prompts},
			  err);
	if (pid < 0)
		return -1;
	*process = (struct ssh_process){.pid = pid,
					.stream = fd_take(&stream),
					.errors = fd_take(&errors),
					.lifeline = fd_take(&lifeline)};
	return 0;
}

int ssh_process_end(struct ssh_process *process)
{
	fd_close(&process->lifeline);
	fd_close(&process->stream);
	fd_close(&process->errors);
	int status = 0;
	while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
