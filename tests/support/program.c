#include "tests/support/program.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "tests/support/fixture.h"
#include "tests/support/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *new_path(const char *kind)
{
	static unsigned count;
	return text("%s/program-%u.%s", fixture.root, count++, kind);
}

static bool sets_variable(const char *const *settings, const char *entry)
{
	for (; *settings != NULL; settings++)
		if (strncmp(*settings, entry, strcspn(entry, "=") + 1) == 0)
			return true;
	return false;
}

static const char *const *environment_with(const char *const *settings)
{
	if (settings == NULL)
		return NULL;
	struct buf *list = scratch_alloc(sizeof *list);
	for (char **entry = environ; *entry != NULL; entry++)
		if (!sets_variable(settings, *entry))
			buf_append(list, entry, sizeof *entry);
	do
		buf_append(list, settings, sizeof *settings);
	while (*settings++ != NULL);
	return (const char *const *)list->data;
}

static int open_input(struct program *program)
{
	const struct program_options *options = &program->options;
	if (options->open_input) {
		int ends[2];
		require(pipe2(ends, O_CLOEXEC) == 0);
		program->input_fd = ends[1];
		return ends[0];
	}
	if (options->input == NULL)
		return -1;
	const char *path = new_path("in");
	file_create(path, options->input,
		    options->input_length > 0 ? options->input_length : strlen(options->input));
	return open(path, O_RDONLY | O_CLOEXEC);
}

struct program *program_start_with(struct program_options options)
{
	struct program *program = scratch_alloc(sizeof *program);
	*program = (struct program){.options = options,
				    .name = text("%s", options.argv[0]),
				    .out_path = new_path("out"),
				    .err_path = new_path("err"),
				    .input_fd = -1};
	auto_fd int in = open_input(program);
	auto_fd int out = open(program->out_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	auto_fd int errors = open(program->err_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	bool on_terminal = options.terminal > 0;
	/* Standard error is always a file, which is how the janitor knows the program. */
	int fds[] = {on_terminal ? options.terminal : in, on_terminal ? options.terminal : out,
		     errors};
	struct error err;
	program->pid = spawn(&(struct spawn){.argv = options.argv,
					     .env = environment_with(options.env),
					     .fds = fds,
					     .fd_count = COUNT(fds),
					     .new_session = true,
					     .controlling_terminal = on_terminal},
			     &err);
	require(program->pid > 0, "%s", err.message);
	return program;
}

struct program *program_wait(struct program *program)
{
	int allowed_ms = program->options.deadline_ms ? program->options.deadline_ms : PATIENCE_MS;
	int64_t deadline = clock_steady_ms() + allowed_ms;
	int status;
	while (waitpid(program->pid, &status, WNOHANG) != program->pid) {
		require(clock_steady_ms() < deadline, "%s did not end. It said: %.2000s",
			program->name, program_errors(program));
		usleep(3000);
	}
	program_close_input(program);
	program->exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	program->out_bytes = file_content(program->out_path);
	program->out = buf_text(program->out_bytes);
	struct buf *errors = file_content(program->err_path);
	program->err = buf_text(errors);
	refuse_sanitizer_report(program->name, errors);
	return program;
}

void program_write(struct program *program, const void *data, size_t length)
{
	require(fd_write_all(program->input_fd, data, length) == 0, "%s", strerror(errno));
}

void program_close_input(struct program *program)
{
	fd_close(&program->input_fd);
}

const char *program_output(const struct program *program)
{
	return file_text(program->out_path);
}

const char *program_errors(const struct program *program)
{
	return file_text(program->err_path);
}

struct program *check_exit(const char *place, struct program *program, int exit_code)
{
	if (program->exit_code != exit_code)
		fail_test(place, "%s exited with %d, not %d.\nOutput: %.1000s\nErrors: %.4000s",
			  program->name, program->exit_code, exit_code, program->out, program->err);
	return program;
}
