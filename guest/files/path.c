#include "guest/files/path.h"

#include "base/fd.h"
#include "base/utf8.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LINKS_MAX 40

char *path_join(const char *directory, const char *path)
{
	if (path[0] == '/')
		return mem_strdup(path);
	if (path[0] == '\0')
		return mem_strdup(directory);
	return mem_printf("%s/%s", strcmp(directory, "/") == 0 ? "" : directory, path);
}

char *path_tidy(const char *path)
{
	auto_free char *copy = mem_strdup(path);
	auto_buf struct buf tidy = {0};
	for (char *rest = copy, *part; (part = strsep(&rest, "/")) != NULL;)
		if (part[0] != '\0' && strcmp(part, ".") != 0)
			buf_printf(&tidy, "/%s", part);
	return mem_strdup(tidy.length > 0 ? buf_text(&tidy) : "/");
}

char *name_from_args(const json_t *args, const char *member)
{
	auto_buf struct buf name = {0};
	utf8_unescape_name(&name, json_get_text(args, member, ""));
	return mem_strdup(buf_text(&name));
}

char *path_from_args(const json_t *args, const char *member, struct error *err)
{
	auto_free char *name = name_from_args(args, member);
	const json_t *given = json_object_get(args, member);
	if (given != NULL &&
	    (name[0] == '\0' || strlen(json_string_value(given)) != json_string_length(given))) {
		fail(err, E_INVALID, "\"%s\" must be a path: not empty, and with no NUL", member);
		return NULL;
	}
	char directory[PATH_MAX] = "/";
	if (name[0] != '/' && getcwd(directory, sizeof directory) == NULL) {
		fail_errno(err, "cannot find the working directory");
		return NULL;
	}
	auto_free char *path = path_join(directory, name);
	return path_tidy(path);
}

bool path_names_directory(const char *path)
{
	const char *name = path_name(path);
	return name[0] == '\0' || strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

bool path_is_within(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
	return strncmp(path, directory, length) == 0 &&
	       (path[length] == '/' || path[length] == '\0');
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash == NULL ? path : slash + 1;
}

json_t *path_to_json(const char *path)
{
	auto_buf struct buf text = {0};
	utf8_escape_name(&text, path, strlen(path));
	return json_string(buf_text(&text));
}

char *path_parent(const char *path)
{
	int length = (int)(strrchr(path, '/') - path);
	return mem_printf("%.*s", length > 0 ? length : 1, path);
}

char *path_follow_links(const char *path, struct error *err)
{
	char *current = mem_strdup(path);
	for (int followed = 0; followed <= LINKS_MAX; followed++) {
		char target[PATH_MAX];
		ssize_t length = readlink(current, target, sizeof target - 1);
		if (length < 0)
			return current;
		target[length] = '\0';
		auto_free char *directory = path_parent(current);
		free(current);
		current = path_join(directory, target);
	}
	free(current);
	errno = ELOOP;
	fail_errno(err, "cannot follow %s", path);
	return NULL;
}

int path_require_regular(const char *path, const struct stat *status, struct error *err)
{
	mode_t mode = status->st_mode;
	if (S_ISREG(mode))
		return 0;
	if (S_ISDIR(mode))
		return fail(err, E_INVALID, "%s is a directory: name a file in it", path);
	const char *kind = S_ISFIFO(mode) ? "FIFO" : S_ISSOCK(mode) ? "socket" : "device";
	return fail(err, E_INVALID, "%s is a %s, not a regular file: use it from a command", path,
		    kind);
}

/* Looks before it opens, since opening a FIFO or a device is felt at its other end. */
int path_open_regular(const char *path, struct stat *status, struct error *err)
{
	if (stat(path, status) < 0)
		return fail_errno(err, "cannot read %s", path);
	if (path_require_regular(path, status, err) < 0)
		return -1;
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, status) < 0)
		return fail_errno(err, "cannot read %s", path);
	return path_require_regular(path, status, err) < 0 ? -1 : fd_take(&fd);
}

int path_rename(const char *from, const char *to, bool overwrite)
{
	if (overwrite)
		return rename(from, to);
	int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
	if (result == 0 || errno != EINVAL)
		return result;
	/* Not every file system has the flag. */
	struct stat status;
	if (lstat(to, &status) < 0)
		return rename(from, to);
	errno = EEXIST;
	return -1;
}
