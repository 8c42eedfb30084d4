#include "clients/cli/project/git.h"

#include "base/fd.h"
#include "base/spawn.h"
#include "clients/cli/project/local_files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define OUTPUT_BYTES_MAX (256 * MIB)
#define PIECE_SIZE (64 * KIB)
#define COMPLAINT_BYTES_MAX 300

extern char **environ; /* NOLINT(readability-redundant-declaration): macOS declares it nowhere */

static void add_word(struct buf *list, const char *word)
{
	buf_append(list, &word, sizeof word);
}

/* Most of git's variables, as in a hook, would point it at another repository or index. */
static void build_environment(struct buf *list, const struct git *git)
{
	bool has_settings = git->store == NULL || git->keeps_settings;
	for (char **entry = environ; *entry != NULL; entry++) {
		bool is_wanted = text_starts_with(*entry, "GIT_EXEC_PATH=") ||
				 (has_settings && text_starts_with(*entry, "GIT_CONFIG_"));
		if (is_wanted ||
		    !(text_starts_with(*entry, "GIT_") || text_starts_with(*entry, "LC_ALL=")))
			add_word(list, *entry);
	}
	add_word(list, "LC_ALL=C");
	add_word(list, "GIT_OPTIONAL_LOCKS=0");
	add_word(list, "GIT_TERMINAL_PROMPT=0");
	if (!has_settings) {
		add_word(list, "GIT_CONFIG_GLOBAL=/dev/null");
		add_word(list, "GIT_CONFIG_NOSYSTEM=1");
	}
	if (git->variable != NULL)
		add_word(list, git->variable);
}

static void build_command(struct buf *list, const struct git *git, const char *const *arguments)
{
	add_word(list, "git");
	if (git->store != NULL) {
		add_word(list, "--git-dir");
		add_word(list, git->store);
	}
	if (git->has_work_tree)
		add_word(list, "--work-tree=.");
	do
		add_word(list, *arguments);
	while (*arguments++ != NULL);
}

/* Files stand in for two of the three pipes, so that neither side can block the other. */
static int open_input(const struct git *git)
{
	if (git->input == NULL && git->input_path == NULL)
		return open("/dev/null", O_RDONLY | O_CLOEXEC);
	auto_fd int fd = git->input != NULL ? file_open_nameless()
					    : open(git->input_path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 ||
	    (git->input != NULL && fd_write_all(fd, git->input->data, git->input->length) < 0) ||
	    lseek(fd, (off_t)git->input_offset, SEEK_SET) < 0)
		return -1;
	return fd_take(&fd);
}

static int read_output(const struct git *git, int fd, struct error *err)
{
	auto_buf struct buf unkept = {0};
	struct buf *output = git->output != NULL ? git->output : &unkept;
	for (;;) {
		ssize_t got = read(fd, buf_reserve(output, PIECE_SIZE), PIECE_SIZE);
		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0) {
			buf_text(output);
			return got < 0 ? fail_errno(err, "cannot read from git") : 0;
		}
		output->length += (size_t)got;
		if (git->on_output != NULL)
			git->on_output(output);
		if (output->length > OUTPUT_BYTES_MAX)
			return fail(err, E_TOO_LARGE, "git's answer is over %zu MiB",
				    OUTPUT_BYTES_MAX / MIB);
	}
}

static int explain(int complaints, const char *command, struct error *err)
{
	char text[COMPLAINT_BYTES_MAX + 1] = "";
	ssize_t length = pread(complaints, text, COMPLAINT_BYTES_MAX, 0);
	while (length > 0 && text[length - 1] == '\n')
		text[--length] = '\0';
	for (char *newline = text; (newline = strchr(newline, '\n')) != NULL;)
		*newline = ' ';
	return fail(err, E_INVALID, "git %s failed%s%s", command, length > 0 ? ": " : "", text);
}

int git_run_list(const struct git *git, const char *const *arguments, struct error *err)
{
	auto_buf struct buf command = {0};
	auto_buf struct buf environment = {0};
	build_command(&command, git, arguments);
	auto_free char *index =
		git->index == NULL ? NULL : mem_printf("GIT_INDEX_FILE=%s", git->index);
	build_environment(&environment, git);
	add_word(&environment, index);
	add_word(&environment, NULL);
	auto_fd int input = open_input(git);
	auto_fd int complaints = file_open_nameless();
	int ends[2] = {-1, -1};
	if (git->output_path != NULL)
		ends[1] = open(git->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	else if (pipe(ends) < 0)
		return fail_errno(err, "cannot run git");
	auto_fd int reader = ends[0];
	auto_fd int writer = ends[1];
	if (input < 0 || complaints < 0 || writer < 0)
		return fail_errno(err, "cannot make a temporary file for git");

	pid_t pid = spawn(&(struct spawn){.argv = (const char *const *)command.data,
					  .env = (const char *const *)environment.data,
					  .cwd = git->directory,
					  .fds = (int[]){input, writer, complaints},
					  .fd_count = 3},
			  err);
	if (pid < 0)
		return err->code == E_NOT_FOUND
			       ? fail(err, E_UNSUPPORTED, "projects need git: install it")
			       : -1;
	fd_close(&writer);
	int result = reader < 0 ? 0 : read_output(git, reader, err);
	fd_close(&reader);
	int status;
	while (waitpid(pid, &status, 0) < 0)
		if (errno != EINTR)
			return fail_errno(err, "cannot wait for git");
	if (result < 0)
		return -1;
	if (WIFEXITED(status) && WEXITSTATUS(status) <= (git->may_say_no ? 1 : 0))
		return WEXITSTATUS(status);
	return explain(complaints, arguments[0], err);
}

char *git_line_list(const struct git *git, const char *const *arguments, struct error *err)
{
	auto_buf struct buf output = {0};
	struct git capturing = *git;
	capturing.output = &output;
	if (git_run_list(&capturing, arguments, err) < 0)
		return NULL;
	if (output.length > 0 && output.data[output.length - 1] == '\n')
		output.length--;
	return mem_strdup(buf_text(&output));
}

bool oid_is_valid(const char *text)
{
	size_t length = strspn(text, "0123456789abcdef");
	return text[length] == '\0' && (length == 40 || length == 64);
}
