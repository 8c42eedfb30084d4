#include "clients/cli/project/identity.h"

#include "base/crypto/openssl.h"
#include "base/fd.h"
#include "base/state_dir.h"
#include "clients/cli/project/git.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOKEN_NAME "sandbar-id"
#define TOKEN_DIGITS 32
#define NAME_LENGTH_MAX 32
#define DIGEST_BYTES 6

bool directory_holds_home(const char *path)
{
	const char *setting = getenv("HOME");
	auto_free char *home = setting == NULL ? NULL : realpath(setting, NULL);
	size_t length = strlen(path);
	return length <= 1 || (home != NULL && strncmp(home, path, length) == 0 &&
			       (home[length] == '\0' || home[length] == '/'));
}

int repository_find(const char *directory, char **top, struct error *err)
{
	*top = NULL;
	auto_free char *path = realpath(directory, NULL);
	if (path == NULL)
		return fail_errno(err, "cannot find the directory %s", directory);
	for (; !directory_holds_home(path); *strrchr(path, '/') = '\0') {
		auto_free char *marker = mem_printf("%s/.git", path);
		if (access(marker, F_OK) < 0)
			continue;
		auto_free char *found = git_line(&(struct git){.directory = path}, err, "rev-parse",
						 "--show-toplevel");
		if (found == NULL)
			return strstr(err->message, "not a git repository (or any") != NULL ? 0
											    : -1;
		if (!directory_holds_home(found))
			*top = mem_strdup(found);
		break;
	}
	return 0;
}

char *projects_path(struct error *err)
{
	auto_free char *state = state_dir_default(err);
	return state == NULL ? NULL : mem_printf("%s/projects", state);
}

char *projects_directory(struct error *err)
{
	auto_free char *path = projects_path(err);
	if (path == NULL)
		return NULL;
	char *real = directory_create(path, 0700) < 0 ? NULL : realpath(path, NULL);
	if (real == NULL)
		fail_errno(err, "set SANDBAR_STATE, as %s cannot be created", path);
	return real;
}

char *state_real_path(struct error *err)
{
	char *path = projects_directory(err);
	if (path != NULL)
		*strrchr(path, '/') = '\0';
	return path;
}

/* Appends the random token in the file, which the first to ask makes. Fails with errno. */
static int append_token(struct buf *out, const char *directory, const char *name)
{
	auto_free char *path = mem_printf("%s/%s", directory, name);
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 && access(path, F_OK) == 0)
		fd = open(path, O_RDONLY | O_CLOEXEC);
	size_t before = out->length;
	if (fd < 0 || flock(fd, LOCK_EX) < 0 || fd_read_all(fd, out, before + KIB) < 0)
		return -1;
	if (out->length > before)
		return 0;
	char token[ID_SIZE];
	id_random(token, "", TOKEN_DIGITS);
	buf_append_text(out, token);
	return fd_write_all(fd, token, TOKEN_DIGITS) < 0 ? -1 : fsync(fd);
}

char *repository_file(const char *top, const char *name, struct error *err)
{
	auto_free char *git_directory =
		git_line(&(struct git){.directory = top}, err, "rev-parse", "--absolute-git-dir");
	return git_directory == NULL ? NULL : mem_printf("%s/%s", git_directory, name);
}

void repository_read_token(const char *directory, struct buf *token)
{
	struct error ignored;
	auto_free char *marker = mem_printf("%s/.git", directory);
	auto_free char *path =
		access(marker, F_OK) < 0 ? NULL : repository_file(directory, TOKEN_NAME, &ignored);
	if (path != NULL)
		file_read_all(path, token, KIB);
}

static void append_name(struct buf *id, const char *top)
{
	for (const char *next = strrchr(top, '/') + 1;
	     *next != '\0' && id->length < NAME_LENGTH_MAX; next++)
		if (isalnum((unsigned char)*next) ||
		    (id->length > 0 && strchr("_.-", *next) != NULL))
			buf_append(id, next, 1);
	if (id->length == 0)
		buf_append_text(id, "project");
}

/* The path tells copies of a repository apart, the machine's token laptops, and the repository's
 * token a new clone from the one that was there before. */
int project_sandbox_id(char id[ID_SIZE], struct error *err)
{
	auto_free char *top = NULL;
	if (repository_find(".", &top, err) < 0)
		return -1;
	if (top == NULL) {
		text_copy(id, ID_SIZE, DEFAULT_SANDBOX);
		return 0;
	}
	auto_free char *projects = projects_directory(err);
	auto_free char *git_directory = projects == NULL
						? NULL
						: git_line(&(struct git){.directory = top}, err,
							   "rev-parse", "--absolute-git-dir");
	if (git_directory == NULL)
		return -1;
	auto_buf struct buf facts = {0};
	if (append_token(&facts, projects, "machine") < 0)
		return fail_errno(err, "cannot write in %s", projects);
	if (append_token(&facts, git_directory, TOKEN_NAME) < 0 && errno != EACCES &&
	    errno != EROFS && errno != ENOENT)
		return fail_errno(err, "cannot write in %s", git_directory);
	buf_append_text(&facts, top);

	unsigned char digest[SHA256_DIGEST_LENGTH];
	char digits[2 * DIGEST_BYTES + 1];
	hex_encode(digits, SHA256(facts.data, facts.length, digest), DIGEST_BYTES);
	auto_buf struct buf text = {0};
	append_name(&text, top);
	buf_printf(&text, "-%s", digits);
	text_copy(id, ID_SIZE, buf_text(&text));
	return 0;
}
