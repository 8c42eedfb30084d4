#include "guest/files/path.h"

#include "base/utf8.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define LINKS_MAX 40

static char *join(const char *directory, const char *path)
{
	if (path[0] == '/')
		return mem_strdup(path);
	return mem_printf("%s/%s", strcmp(directory, "/") == 0 ? "" : directory, path);
}

char *path_from_args(const json_t *args, const char *member, struct error *err)
{
	const char *text = json_get_text(args, member, "");
	if (text[0] == '\0' || strlen(text) != json_string_length(json_object_get(args, member))) {
		fail(err, E_INVALID, "\"%s\" must be a path: not empty, and with no NUL", member);
		return NULL;
	}
	char directory[PATH_MAX] = "/";
	if (text[0] != '/' && getcwd(directory, sizeof directory) == NULL) {
		fail_errno(err, "cannot find the working directory");
		return NULL;
	}
	auto_buf struct buf name = {0};
	utf8_unescape_name(&name, text);
	return join(directory, buf_text(&name));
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
		current = join(directory, target);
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
