#include "base/spawn.h"
#include "base/fd.h"
#include "tests/support/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *output_of(struct spawn request)
{
	int ends[2];
	require(pipe(ends) == 0);
	int fds[] = {-1, ends[1]};
	request.fds = fds;
	request.fd_count = COUNT(fds);
	struct error err;
	pid_t pid = spawn(&request, &err);
	require(pid > 0, "%s", err.message);
	close(ends[1]);
	struct buf *output = scratch_alloc(sizeof *output);
	fd_read_all(ends[0], output, MIB);
	int status;
	require(waitpid(pid, &status, 0) == pid && status == 0);
	return buf_text(output);
}

Test(spawn, a_child_gets_only_the_descriptors_it_is_given)
{
	require(dup2(STDIN_FILENO, 100) == 100);
	/* The fourth is the directory being listed. */
	assert_text(output_of((struct spawn){.argv = LIST("ls", "/proc/self/fd")}), "0\n1\n2\n3\n");
}

Test(spawn, descriptors_can_trade_places)
{
	int first[2];
	int second[2];
	require(pipe(first) == 0 && pipe(second) == 0);
	/* In the child, so that the test's own descriptors stay as they are. */
	pid_t helper = fork();
	if (helper == 0) {
		int kept = fcntl(second[1], F_DUPFD, 100);
		dup2(first[1], 3);
		dup2(kept, 4);
		struct error err;
		_exit(spawn(&(struct spawn){.argv = LIST("sh", "-c", "printf 3 >&3; printf 4 >&4"),
					    .fds = (int[]){-1, -1, -1, 4, 3},
					    .fd_count = 5},
			    &err) < 0);
	}
	close(first[1]);
	close(second[1]);
	char got[2];
	require(read(first[0], got, 1) == 1 && read(second[0], got + 1, 1) == 1);
	require(got[0] == '4' && got[1] == '3');
	waitpid(helper, NULL, 0);
}

Test(spawn, signals_start_at_their_defaults)
{
	sigset_t blocked;
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGTERM);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGPIPE, SIG_IGN);
	const char *status = output_of((struct spawn){.argv = LIST("cat", "/proc/self/status")});
	assert_number(strtoull(strstr(status, "SigBlk:") + 7, NULL, 16), 0);
	assert_number(strtoull(strstr(status, "SigIgn:") + 7, NULL, 16) & INT32_MAX, 0);
}

Test(spawn, the_environment_and_directory_are_the_requests)
{
	assert_text(output_of((struct spawn){.argv = LIST("env"),
					     .env = LIST("PATH=/nowhere:/usr/bin")}),
		    "PATH=/nowhere:/usr/bin\n");
	assert_text(output_of((struct spawn){.argv = LIST("pwd"), .cwd = "/dev"}), "/dev\n");
}

static const char *refuse(void *context)
{
	errno = ENOENT;
	return "get ready";
}

Test(spawn, only_a_missing_program_is_not_found)
{
	const struct {
		struct spawn request;
		bool not_found;
		const char *mention;
	} cases[] = {
		{{.argv = LIST("true"), .env = LIST("PATH=/nowhere")}, true, "true"},
		{{.argv = LIST("/dev/null")}, false, "/dev/null"},
		{{.argv = LIST("true"), .cwd = "/nowhere"}, false, "/nowhere"},
		{{.argv = LIST("true"), .prepare = refuse}, false, "get ready"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct error err;
		assert_number(spawn(&cases[i].request, &err), -1);
		assert_number(err.code == E_NOT_FOUND, cases[i].not_found);
		assert_contains(err.message, cases[i].mention);
	}
	require(waitpid(-1, NULL, WNOHANG) < 0, "a failed child was left unreaped");
}
