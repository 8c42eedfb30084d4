#include "base/fd.h"
#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"
#include "guest/files/replacement.h"
#include "guest/files/version.h"

#include <fcntl.h>
#include <unistd.h>

/* Up to this much is appended in one write, which no other writer of the file can split. */
#define APPEND_PIECE_SIZE (1 * MIB)

/* Returns whether the file exists, or -1. */
static int check_conditions(const json_t *args, const char *path, struct error *err)
{
	struct stat status;
	bool exists = stat(path, &status) == 0;
	if (version_check_match(args, path, exists ? &status : NULL, err) < 0)
		return -1;
	if (exists && etag_is_listed(&status, json_get_text(args, "if_none_match", "")))
		return fail(err, E_PRECONDITION_FAILED,
			    "%.300s exists: leave out If-None-Match to replace it", path);
	return exists;
}

static int receive(struct job *job, struct replacement *body, struct error *err)
{
	const uint8_t *data;
	ssize_t got;
	while ((got = job_read(job, &data, err)) > 0)
		if (fd_write_all(body->fd, data, (size_t)got) < 0)
			return fail_errno(err, "cannot write %s", body->path);
	return (int)got;
}

/* Fails with -1 and errno. `copied` counts also then. */
static int copy_content(int from, int to, off_t *copied)
{
	auto_free uint8_t *piece = mem_resize(NULL, APPEND_PIECE_SIZE);
	for (;;) {
		ssize_t length = pread(from, piece, APPEND_PIECE_SIZE, *copied);
		if (length > 0)
			length = write(to, piece, (size_t)length);
		if (length <= 0)
			return (int)length;
		*copied += length;
	}
}

/* In place, so that a program that has the file open goes on writing to it, or following it. */
static int append(const struct replacement *body, int mode, struct stat *status, struct error *err)
{
	job_defer_cancel();
	auto_fd int fd = open(body->path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, status) < 0 || (mode >= 0 && fchmod(fd, (mode_t)mode) < 0))
		return fail_errno(err, "cannot append to %s", body->path);
	if (path_require_regular(body->path, status, err) < 0)
		return -1;
	off_t old_size = status->st_size;
	off_t copied = 0;
	if (copy_content(body->fd, fd, &copied) == 0 && fsync(fd) == 0 && fstat(fd, status) == 0)
		return 0;
	fail_errno(err, "cannot append to %s", body->path);
	bool alone = fstat(fd, status) == 0 && status->st_size == old_size + copied;
	if (copied > 0 && (!alone || ftruncate(fd, old_size) < 0))
		error_wrap(err, "%lld bytes were appended", (long long)copied);
	return -1;
}

/* The body is at the same offset in its own file. */
static int overwrite(const struct replacement *body, off_t offset, int mode, struct stat *status,
		     struct error *err)
{
	job_defer_cancel();
	auto_fd int fd = open(body->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, status) < 0 || (mode >= 0 && fchmod(fd, (mode_t)mode) < 0))
		return fail_errno(err, "cannot write %s", body->path);
	if (path_require_regular(body->path, status, err) < 0)
		return -1;
	if (lseek(fd, offset, SEEK_SET) < 0 || copy_content(body->fd, fd, &offset) < 0 ||
	    fsync(fd) < 0 || fstat(fd, status) < 0)
		return fail_errno(err, "cannot write %s, which may be changed in part", body->path);
	return 0;
}

/* Returns whether the file existed, or -1. */
static int write_file(struct job *job, const json_t *args, const char *path, struct stat *status,
		      struct error *err)
{
	bool appends = json_get_bool(args, "append");
	int mode = mode_from_args(args);
	off_t offset = json_get_int(args, "offset", -1);
	if (appends && offset >= 0)
		return fail(err, E_INVALID, "give either append or offset");
	bool keeps_rest = appends || offset >= 0;
	auto_replacement struct replacement body;
	if (replacement_open(&body, path, err) < 0)
		return -1;
	if (offset > 0 && lseek(body.fd, offset, SEEK_SET) < 0)
		return fail_errno(err, "cannot write %s at that offset", path);
	if (receive(job, &body, err) < 0 || version_lock(job, body.path, NULL, err) < 0)
		return -1;
	if (body.mode >= 0 && json_get_bool(args, "keep_mode"))
		mode = -1;
	if (mode >= 0)
		body.mode = mode;
	bool in_place = keeps_rest && access(body.path, F_OK) == 0;
	if (!in_place && replacement_sync(&body, err) < 0)
		return -1;
	int existed = check_conditions(args, path, err);
	if (existed < 0)
		return -1;
	if (offset >= 0 && (in_place || existed))
		return overwrite(&body, offset, mode, status, err) < 0 ? -1 : existed;
	if (in_place || (appends && existed))
		return append(&body, mode, status, err) < 0 ? -1 : existed;
	bool exclusive = !existed && (keeps_rest || json_object_get(args, "if_none_match") != NULL);
	if (replacement_commit(&body, exclusive, err) < 0)
		return -1;
	return fstat(body.fd, status) < 0 ? fail_errno(err, "cannot look at %s", path) : existed;
}

json_t *file_write(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	if (path == NULL)
		return NULL;
	struct stat status = {.st_mode = S_IFDIR};
	if (path_names_directory(json_get_text(args, "path", ""))) {
		path_require_regular(path, &status, err);
		return NULL;
	}
	/* Checking twice spares the upload that is sure to fail. */
	int existed = check_conditions(args, path, err);
	if (existed >= 0)
		existed = write_file(job, args, path, &status, err);
	if (existed < 0)
		return NULL;
	return json_pack("{s:o, s:I, s:s, s:b}", "path", path_to_json(path), "size",
			 (json_int_t)status.st_size, "etag", etag_of(&status).text, "created",
			 !existed);
}
