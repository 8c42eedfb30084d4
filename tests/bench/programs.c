#include "tests/bench/programs.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "tests/bench/rig.h"
#include "tests/support/paths.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static char *log_path(void)
{
	return mem_printf("%s/programs.log", rig.directory);
}

struct piped piped_start(const char *const *argv, bool has_input)
{
	auto_free char *path = log_path();
	auto_fd int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	int input[2] = {-1, -1};
	int output[2];
	if (log < 0 || (has_input && pipe2(input, O_CLOEXEC) < 0) || pipe2(output, O_CLOEXEC) < 0)
		die("cannot make the descriptors for %s", argv[0]);
	struct error err;
	pid_t pid = spawn(&(struct spawn){.argv = argv,
					  .fds = (int[]){input[0], output[1], log},
					  .fd_count = 3},
			  &err);
	if (pid < 0)
		die("%s", err.message);
	fd_close(&input[0]);
	fd_close(&output[1]);
	return (struct piped){.pid = pid, .input = input[1], .output = output[0]};
}

int piped_finish(struct piped *program)
{
	fd_close(&program->input);
	fd_close(&program->output);
	int status = -1;
	waitpid(program->pid, &status, 0);
	return status;
}

char *piped_errors(void)
{
	auto_free char *path = log_path();
	auto_buf struct buf said = {0};
	file_read_all(path, &said, MIB);
	return mem_strdup(buf_text(&said));
}

char *cli_prepare(void)
{
	auto_free char *state = mem_printf("%s/state", rig.directory);
	setenv("SANDBAR_STATE", state, true);
	unsetenv("SANDBAR_URL");
	unsetenv("SANDBAR_TOKEN");
	unsetenv("SANDBAR_TENANT");
	return path_of_binary("sandbar");
}
