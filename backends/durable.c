#include "backends/durable.h"

#include "backends/box_files.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JSON_BYTES_MAX (16 * MIB)

static int sync_parent(const char *path)
{
	auto_free char *copy = mem_strdup(path);
	auto_fd int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return directory < 0 ? -1 : fsync(directory);
}

int file_publish(const char *from, const char *to, mode_t mode, struct error *err)
{
	auto_fd int fd = open(from, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(from, to) < 0 ||
	    sync_parent(to) < 0)
		return fail_errno(err, "cannot write %s", to);
	return 0;
}

int box_publish(const struct box *box, const char *from, const char *to, mode_t mode,
		struct error *err)
{
	auto_free char *from_path = box_path_of(box, from);
	auto_free char *to_path = box_path_of(box, to);
	return file_publish(from_path, to_path, mode, err);
}

int box_write_json(const struct box *box, const char *name, const json_t *value, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	auto_free char *partial = mem_printf("%s.partial", path);
	auto_buf struct buf text = {0};
	json_append(&text, value);
	auto_fd int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, text.data, text.length) < 0)
		return fail_errno(err, "cannot write %s", partial);
	return file_publish(partial, path, 0600, err);
}

json_t *box_read_json(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	auto_buf struct buf text = {0};
	if (file_read_all(path, &text, JSON_BYTES_MAX) < 0) {
		fail(err, E_UNAVAILABLE, "cannot read %s: %s", path, strerror(errno));
		return NULL;
	}
	return json_parse(text.data, text.length, JSON_DEPTH_DEFAULT, err);
}

int box_unlink(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	if (box_entry_exists(box, name) && (unlink(path) < 0 || sync_parent(path) < 0))
		return fail_errno(err, "cannot remove %s", path);
	return 0;
}

int box_mark(const struct box *box, const char *name, struct error *err)
{
	auto_fd int directory = open(box->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_fd int file = openat(directory, name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (file < 0 || fsync(directory) < 0)
		return fail_errno(err, "cannot write in %s", box->directory);
	return 0;
}

bool box_is_marked(const struct box *box, const char *name)
{
	auto_free char *path = box_path_of(box, name);
	return access(path, F_OK) == 0 || errno != ENOENT;
}
