#include "backends/box_files.h"

#include "backends/tree.h"
#include "base/fd.h"
#include "base/unix_socket.h"
#include "base/utf8.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define TAIL_MAX 220

char *box_path_of(const struct box *box, const char *name)
{
	return mem_printf("%s/%s", box->directory, name);
}

bool box_entry_exists(const struct box *box, const char *name)
{
	auto_free char *path = box_path_of(box, name);
	struct stat status;
	return lstat(path, &status) == 0;
}

int box_entry_move(const struct box *box, const char *from, const char *to, struct error *err)
{
	auto_free char *old_path = box_path_of(box, from);
	auto_free char *new_path = box_path_of(box, to);
	if (box_entry_exists(box, from) && rename(old_path, new_path) < 0)
		return fail_errno(err, "cannot move %s", old_path);
	return 0;
}

int box_entry_remove(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	return tree_remove(path, err);
}

int box_entry_sync(const struct box *box, const char *directory, struct error *err)
{
	auto_free char *path = box_path_of(box, directory);
	return directory_sync(path, err);
}

int box_open_log(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_LOG);
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);
	return fd < 0 ? fail_errno(err, "cannot create %s", path) : fd;
}

int box_listen(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_LINK);
	return unix_listen(path, err);
}

void log_tail(int fd, struct buf *text)
{
	uint8_t tail[TAIL_MAX];
	off_t size = lseek(fd, 0, SEEK_END);
	ssize_t length = pread(fd, tail, sizeof tail, MAX(size - TAIL_MAX, 0));
	for (ssize_t i = 0; i < length; i++)
		if (tail[i] < ' ')
			tail[i] = ' ';
	while (length > 0 && (tail[length - 1] == ' ' || tail[length - 1] == '.'))
		length--;
	utf8_append_valid(text, tail, (size_t)MAX(length, 0));
}

void box_log_tail(const struct box *box, struct buf *text)
{
	auto_free char *path = box_path_of(box, BOX_LOG);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0)
		log_tail(fd, text);
}

int box_connect(const struct box *box, struct error *err)
{
	auto_free char *path = box_path_of(box, BOX_LINK);
	int fd = unix_connect(path, err);
	if (fd >= 0 || err->code != E_NOT_FOUND)
		return fd;
	auto_buf struct buf tail = {0};
	box_log_tail(box, &tail);
	return fail(err, E_NOT_FOUND, "the sandbox's guest is not running%s%s",
		    tail.length > 0 ? "; it last said: " : "", buf_text(&tail));
}
