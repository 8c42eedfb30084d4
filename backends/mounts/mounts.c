#include "backends/mounts/mounts.h"

#include "backends/mounts/guard.h"
#include "backends/mounts/path.h"
#include "base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SOCKET_TABLE_MAX (64 * MIB)

/* A sandbox may have made any other link, to have its next boot mount what it likes. */
static int judge_link(void *guard, const char *link, const char *content, struct error *err)
{
	auto_free char *directory = path_parent(link);
	if (guard_is_above_state(guard, directory))
		return 0;
	return fail(
		err, E_FORBIDDEN,
		"%s is a symbolic link, which a sandbox could have made; if you trust it, mount "
		"the real path instead (it points to %s)",
		link, content);
}

/* These are where the host's services listen. */
static bool is_runtime_directory(const char *path)
{
	return path_below(path, "/run") != NULL && path_below(path, "/run/media") == NULL;
}

static int pin_source(const struct guard *guard, const char *source, const char *real,
		      struct error *err)
{
	auto_fd int fd = path_pin(AT_FDCWD, real);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "cannot open %s", source);
	if (guard_check(guard, fd, source, err) < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return fail(err, E_INVALID, "%s is not a directory; mount the one that holds it",
			    source);
	if (faccessat(fd, ".", R_OK | X_OK, 0) < 0)
		return fail_errno(err, "the server's user cannot read %s", source);
	if (is_runtime_directory(real))
		return fail(err, E_FORBIDDEN,
			    "%s is in /run, where the host's services have their sockets; reach a "
			    "service through egress rules instead",
			    source);
	return fd_take(&fd);
}

static int read_path(const json_t *mount, const char *name, char **path, struct error *err)
{
	const json_t *value = json_object_get(mount, name);
	if (value == NULL)
		value = json_object_get(mount, "source");
	const char *text = json_string_value(value);
	*path = path_normalize(text);
	return strlen(text) == json_string_length(value)
		       ? 0
		       : fail(err, E_INVALID, "a mount's %s may not hold a NUL", name);
}

static int add_mount(struct guard *guard, const json_t *mount, const struct interior *interior,
		     struct shares *shares, struct error *err)
{
	auto_free char *source = NULL;
	auto_free char *target = NULL;
	if (read_path(mount, "source", &source, err) < 0 ||
	    read_path(mount, "target", &target, err) < 0)
		return -1;
	auto_free char *real = path_resolve(source, judge_link, guard, err);
	if (real == NULL && err->code == E_NOT_FOUND)
		return fail(
			err, E_NOT_FOUND,
			"cannot mount %s: the server's machine has no such directory; create it "
			"or put it back",
			source);
	auto_fd int fd = real == NULL ? -1 : pin_source(guard, source, real, err);
	if (fd < 0)
		return error_wrap(err, "cannot mount %s", source);
	if (interior_check(interior, target, err) < 0)
		return -1;
	const struct share *other = shares_find(shares, shares->count, target);
	if (other != NULL && strcmp(other->target, target) == 0)
		return fail(err, E_INVALID, "two mounts have the target %s; give each its own",
			    target);
	shares_add(shares, SHARE_DIRECTORY, target, real, fd_take(&fd))->writable =
		!json_get_bool(mount, "read_only");
	return 0;
}

static void cover_socket(struct shares *shares, size_t mounts, const char *path)
{
	for (size_t i = 0; i < mounts && shares->count < SHARES_MAX; i++) {
		const char *relative = path_below(path, shares->items[i].text);
		auto_fd int fd = relative == NULL ? -1 : path_pin(shares->items[i].fd, relative);
		struct stat status;
		if (fd >= 0 && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode))
			shares_cover(shares, i, relative);
	}
}

/* Even a read-only mount lets a sandbox connect to a socket in it, such as an SSH agent's. */
static int cover_sockets(struct shares *shares, struct error *err)
{
	auto_buf struct buf table = {0};
	if (file_read_all("/proc/net/unix", &table, SOCKET_TABLE_MAX) < 0)
		return fail_errno(err, "cannot list the host's sockets");
	buf_text(&table);
	size_t mounts = shares->count;
	for (char *rest = (char *)table.data; rest != NULL;) {
		const char *path = strstr(strsep(&rest, "\n"), " /");
		auto_free char *real = path == NULL ? NULL : realpath(path + 1, NULL);
		if (real != NULL)
			cover_socket(shares, mounts, real);
	}
	if (shares->count >= SHARES_MAX)
		return fail(err, E_INVALID,
			    "the mounts hold too many of the host's sockets to cover; share less");
	return 0;
}

int mounts_open(const struct box *box, const struct interior *interior, struct shares *shares,
		struct error *err)
{
	const json_t *mounts = json_object_get(box->definition, "mounts");
	if (json_array_size(mounts) == 0)
		return 0;
	auto_guard struct guard *guard = guard_new(box->settings->state_dir, err);
	if (guard == NULL)
		return -1;
	size_t index;
	const json_t *mount;
	json_array_foreach (mounts, index, mount)
		if (add_mount(guard, mount, interior, shares, err) < 0)
			return -1;
	return cover_sockets(shares, err);
}
