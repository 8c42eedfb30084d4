#include "backends/mounts/path.h"

#include "base/buf.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LINKS_MAX 40

const char *const system_directories[] = {"/usr",   "/bin",   "/sbin",   "/lib",
					  "/lib32", "/lib64", "/libx32", NULL};

char *path_normalize(const char *path)
{
	auto_buf struct buf normal = {0};
	for (size_t length; *(path += strspn(path, "/")) != '\0'; path += length) {
		length = strcspn(path, "/");
		if (length == 2 && strncmp(path, "..", 2) == 0) {
			while (normal.length > 0 && normal.data[--normal.length] != '/')
				continue;
		} else if (length > 1 || *path != '.') {
			buf_printf(&normal, "/%.*s", (int)length, path);
		}
	}
	return mem_strdup(normal.length > 0 ? buf_text(&normal) : "/");
}

char *path_parent(const char *path)
{
	int length = (int)(strrchr(path, '/') - path);
	return mem_printf("%.*s", length > 0 ? length : 1, path);
}

const char *path_below(const char *path, const char *directory)
{
	size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);
	if (strncmp(path, directory, length) != 0 || (path[length] != '/' && path[length] != '\0'))
		return NULL;
	return path + length + (path[length] == '/');
}

const char *path_unescape(char *text)
{
	char *out = text;
	for (const char *in = text; *in != '\0'; in++) {
		if (*in == '\\' && strspn(in + 1, "01234567") >= 3) {
			*out++ = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
			in += 3;
		} else {
			*out++ = *in;
		}
	}
	*out = '\0';
	return text;
}

bool path_is_system(const char *path)
{
	for (const char *const *directory = system_directories; *directory != NULL; directory++)
		if (path_below(path, *directory) != NULL)
			return true;
	return false;
}

/* The length of the first leading part of `path` that is a symlink; 0 for none; or -1 and errno. */
static ssize_t find_link(const char *path, char content[PATH_MAX])
{
	for (const char *end = path; *end != '\0';) {
		end = strchrnul(end + 1, '/');
		auto_free char *part = mem_printf("%.*s", (int)(end - path), path);
		ssize_t length = readlink(part, content, PATH_MAX - 1);
		if (length >= 0) {
			content[length] = '\0';
			return end - path;
		}
		if (errno != EINVAL)
			return -1;
	}
	return 0;
}

char *path_resolve(const char *path, path_link_fn *on_link, void *context, struct error *err)
{
	auto_free char *current = mem_strdup(path);
	for (int links = 0; links < LINKS_MAX; links++) {
		char content[PATH_MAX];
		ssize_t length = find_link(current, content);
		if (length == 0)
			return mem_strdup(current);
		if (length < 0) {
			fail_errno(err, "cannot find %s", path);
			return NULL;
		}
		auto_free char *link = mem_printf("%.*s", (int)length, current);
		if (on_link(context, link, content, err) < 0)
			return NULL;
		auto_free char *next =
			content[0] == '/'
				? mem_printf("%s%s", content, current + length)
				: mem_printf("%s/../%s%s", link, content, current + length);
		free(current);
		current = path_normalize(next);
	}
	fail(err, E_INVALID, "%s is a loop of symbolic links", path);
	return NULL;
}

int path_pin(int directory, const char *path)
{
	struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
	return (int)syscall(SYS_openat2, directory, *path != '\0' ? path : ".", &how, sizeof how);
}
