/* `tar:` and `dir:`. Their ids come from the files' metadata, which any change alters. */
#include "backends/images/digest.h"
#include "backends/images/unpack.h"
#include "backends/mounts/guard.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

static void digest_status(EVP_MD_CTX *digest, const struct stat *status)
{
	const uint64_t facts[] = {status->st_dev,          status->st_ino,
				  status->st_size,         status->st_mtim.tv_sec,
				  status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
				  status->st_ctim.tv_nsec};
	EVP_DigestUpdate(digest, facts, sizeof facts);
}

static int open_location(const struct source *source, struct stat *status, struct error *err)
{
	auto_fd int fd = open(source->location, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd >= 0 && fstat(fd, status) == 0)
		return fd_take(&fd);
	if (errno == ENOENT)
		return fail(
			err, E_NOT_FOUND,
			"the server's machine has nothing at that path; put it there, or correct "
			"the template");
	return fail_errno(err, "the server's user cannot open it");
}

static int confirm_unchanged(const struct source *source, const struct source_kind *kind,
			     struct error *err)
{
	struct source now = *source;
	if (kind->identify(&now, err) < 0)
		return -1;
	return strcmp(now.id, source->id) == 0
		       ? 0
		       : fail(err, E_UNAVAILABLE, "it changed while it was read; try again");
}

static int identify_archive(struct source *source, struct error *err)
{
	struct stat status = {0};
	auto_fd int fd = open_location(source, &status, err);
	if (fd < 0)
		return -1;
	if (!S_ISREG(status.st_mode))
		return fail(err, E_INVALID, "it is not a file; for a directory, use dir: or oci:");
	EVP_MD_CTX *digest = digest_begin();
	digest_status(digest, &status);
	digest_end(digest, source->id);
	return 0;
}

static int fetch_archive(struct source *source, struct error *err)
{
	struct stat status;
	auto_fd int fd = open_location(source, &status, err);
	if (fd < 0 || unpack_file(source, fd, NULL, err) < 0)
		return -1;
	return confirm_unchanged(source, &archive_source, err);
}

/* Like the copy, this stays on one file system. `size` is about that of an archive. */
static int survey(const char *path, char id[IMAGE_ID_SIZE], uint64_t *size, struct error *err)
{
	auto_tree FTS *tree = tree_open(path, true);
	if (tree == NULL)
		return fail_errno(err, "cannot read it");
	EVP_MD_CTX *digest = digest_begin();
	dev_t device = 0;
	FTSENT *entry;
	while ((entry = tree_read(tree)) != NULL && entry->fts_errno == 0) {
		const struct stat *status = entry->fts_statp;
		if (entry->fts_level == 0)
			device = status->st_dev;
		if (S_ISDIR(status->st_mode) && status->st_dev != device) {
			fts_set(tree, entry, FTS_SKIP);
		} else if (entry->fts_info != FTS_DP) {
			digest_status(digest, status);
			*size += KIB + (S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0);
		}
	}
	digest_end(digest, id);
	if (entry == NULL)
		return 0;
	errno = entry->fts_errno;
	return fail_errno(err, "the server's user cannot read %s", entry->fts_path);
}

static int identify_directory(struct source *source, struct error *err)
{
	struct stat status = {0};
	auto_fd int fd = open_location(source, &status, err);
	if (fd < 0)
		return -1;
	if (!S_ISDIR(status.st_mode))
		return fail(err, E_INVALID, "it is not a directory; for an archive, use tar:");
	auto_guard struct guard *guard = guard_new(source->box->settings->state_dir, err);
	if (guard == NULL || guard_check(guard, fd, source->location, err) < 0)
		return -1;
	return survey(source->location, source->id, &(uint64_t){0}, err);
}

/* It is copied, since an overlay's lower layer must never change. */
static int fetch_directory(struct source *source, struct error *err)
{
	char id[IMAGE_ID_SIZE];
	uint64_t size = 0;
	auto_producer struct producer tar = {0};
	if (survey(source->location, id, &size, err) < 0 ||
	    producer_start(&tar,
			   ARGV("tar", "-cf", "-", "--numeric-owner", "--one-file-system", "-C",
				source->location, "."),
			   "tar", -1, err) < 0 ||
	    unpack_output(source, &tar, size, err) < 0)
		return -1;
	return confirm_unchanged(source, &directory_source, err);
}

const struct source_kind archive_source = {"tar:", identify_archive, fetch_archive};
const struct source_kind directory_source = {"dir:", identify_directory, fetch_directory};
