#include "base/fd.h"
#include "base/id.h"
#include "base/tar/pack.h"
#include "base/tar/unpack.h"
#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"
#include "guest/files/removal.h"
#include "guest/files/version.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define COPY_NAME "copy"

struct move {
	const char *from;
	const char *to;
	bool overwrite;
	struct stat status; /* of `from` */
};

static int fail_to_move(const struct move *move, struct error *err)
{
	if (errno == EEXIST && !move->overwrite)
		return fail(
			err, E_CONFLICT,
			"%.300s exists: give the whole new path, or set overwrite to replace it",
			move->to);
	if (errno == EINVAL)
		return fail(err, E_INVALID, "cannot move %.300s into itself", move->from);
	return fail_errno(err, "cannot move %s to %s", move->from, move->to);
}

static int copy_into(const struct move *move, const char *directory, struct error *err)
{
	auto_tar_packer struct tar_packer *packer = tar_packer_new();
	tar_packer_add(packer, move->from, COPY_NAME,
		       S_ISDIR(move->status.st_mode) ? TAR_TREE : TAR_ALONE);
	struct tar_survey survey;
	if (tar_packer_survey(packer, &survey, err) < 0)
		return -1;
	if (survey.skipped > 0)
		return fail(err, E_INVALID,
			    "%.300s has a socket, a FIFO or a device, which cannot move to another "
			    "file system: use mv in a command",
			    move->from);
	auto_tar_unpacker struct tar_unpacker *unpacker = tar_unpacker_new(directory, NULL, err);
	if (unpacker == NULL)
		return -1;
	auto_buf struct buf piece = {0};
	for (int more = 1; more > 0; piece.length = 0) {
		more = tar_pack(packer, &piece, err);
		if (more < 0 || tar_unpack(unpacker, piece.data, piece.length, err) < 0)
			return -1;
	}
	if (tar_unpack_end(unpacker, NULL, err) < 0)
		return -1;
	auto_fd int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 || syncfs(fd) < 0 ? fail_to_move(move, err) : 0;
}

/* The original goes only when a whole copy is in its new place. */
static int move_across_file_systems(const struct move *move, const char *parent, struct error *err)
{
	auto_free char *old_parent = path_parent(move->from);
	if (access(old_parent, W_OK) < 0)
		return fail_to_move(move, err);
	job_defer_cancel();
	char name[ID_SIZE];
	id_random(name, TEMPORARY_PREFIX, TEMPORARY_DIGITS);
	auto_free char *staging = path_join(parent, name);
	auto_free char *copy = path_join(staging, COPY_NAME);
	int result = copy_into(move, staging, err);
	if (result == 0 && path_rename(copy, move->to, move->overwrite) < 0)
		result = fail_to_move(move, err);
	struct error ignored;
	removal_run(staging, &ignored);
	return result < 0 ? -1 : removal_run(move->from, err);
}

static bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* A symbolic link would replace its own target, and between hard links rename does nothing. */
static bool is_onto_itself(const struct move *move)
{
	struct stat replaced;
	struct stat target;
	return lstat(move->to, &replaced) == 0 &&
	       (is_same_file(&move->status, &replaced) ||
		(stat(move->from, &target) == 0 && is_same_file(&target, &replaced)));
}

static int move_path(struct job *job, struct move *move, bool to_directory, struct error *err)
{
	if (version_lock(job, move->from, move->to, err) < 0)
		return -1;
	if (lstat(move->from, &move->status) < 0)
		return fail_errno(err, "cannot move %s", move->from);
	if (removal_check(move->from, err) < 0)
		return -1;
	if (to_directory && !S_ISDIR(move->status.st_mode))
		return fail(
			err, E_INVALID,
			"\"to\" names a directory: give the whole new path, such as %.200s/%.100s",
			move->to, path_name(move->from));
	if (is_onto_itself(move))
		return fail(err, E_INVALID,
			    "%.200s and %.200s are the same file: to drop a link, delete it",
			    move->from, move->to);
	auto_free char *parent = path_parent(move->to);
	if (path_is_within(parent, move->from)) {
		errno = EINVAL;
		return fail_to_move(move, err);
	}
	if (directory_create(parent, ACCESSPERMS) == 0 &&
	    path_rename(move->from, move->to, move->overwrite) == 0)
		return 0;
	return errno == EXDEV ? move_across_file_systems(move, parent, err)
			      : fail_to_move(move, err);
}

json_t *file_move(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *from = path_from_args(args, "from", err);
	auto_free char *to = from == NULL ? NULL : path_from_args(args, "to", err);
	struct move move = {.from = from, .to = to, .overwrite = json_get_bool(args, "overwrite")};
	bool to_directory = path_names_directory(json_get_text(args, "to", ""));
	if (to == NULL || move_path(job, &move, to_directory, err) < 0)
		return NULL;
	return info_from_path(to, err);
}
