#include "clients/cli/ssh/login_path.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/spawn.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MS 4000
#define OUTPUT_BYTES_MAX MIB
#define MARK "sandbar-path="
/* Through sh, since not every shell keeps PATH as one text. */
#define PRINT_PATH "sh -c 'echo; echo \"" MARK "$PATH\"'"

static char *find_path(const char *output)
{
	const char *mark = strstr(output, "\n" MARK);
	const char *start = mark == NULL ? "" : mark + strlen("\n" MARK);
	const char *end = strchr(start, '\n');
	return end == NULL || end == start ? NULL : mem_printf("%.*s", (int)(end - start), start);
}

static char *read_path(int fd)
{
	int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	auto_buf struct buf output = {0};
	char *path = NULL;
	while (path == NULL && output.length < OUTPUT_BYTES_MAX) {
		int64_t left = deadline - clock_steady_ms();
		if (left <= 0 || poll(&(struct pollfd){fd, POLLIN, 0}, 1, (int)left) <= 0)
			break;
		ssize_t got = read(fd, buf_reserve(&output, 16 * KIB), 16 * KIB);
		if (got <= 0)
			break;
		output.length += (size_t)got;
		path = find_path(buf_text(&output));
	}
	return path;
}

void login_path_adopt(void)
{
	const char *shell = getenv("SHELL");
	auto_fd int output = -1, far_output = -1;
	if (shell == NULL || fd_pipe(&output, &far_output) < 0)
		return;
	const char *command = PRINT_PATH;
	const char *argv[] = {shell, "-l", "-i", "-c", command, NULL};
	struct error ignored;
	pid_t pid = spawn(&(struct spawn){.argv = argv,
					  .fds = (int[]){-1, far_output},
					  .fd_count = 2,
					  .new_session = true},
			  &ignored);
	if (pid < 0)
		return;
	fd_close(&far_output);
	auto_free char *path = read_path(output);
	kill(-pid, SIGKILL);
	waitpid(pid, NULL, 0);
	if (path != NULL)
		setenv("PATH", path, 1);
}
