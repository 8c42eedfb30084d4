#include "backends/qemu/files.h"

#include "backends/box_files.h"
#include "backends/qemu/layout.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JSON_BYTES_MAX (16 * MIB)

int file_write(const char *path, const struct buf *content, struct error *err)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0 || fchmod(fd, 0644) < 0 || fd_write_all(fd, content->data, content->length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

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
	auto_free char *partial = mem_printf("%s" VM_PARTIAL, path);
	auto_buf struct buf text = {0};
	json_append(&text, value);
	return file_write(partial, &text, err) < 0 ? -1 : file_publish(partial, path, 0600, err);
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

int box_make_directory(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	if (directory_create(path, 0700) < 0 || chmod(path, 0711) < 0)
		return fail_errno(err, "cannot create %s", path);
	return 0;
}
