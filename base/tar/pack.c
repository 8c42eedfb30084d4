#include "base/tar/pack.h"

#include "base/fd.h"
#include "base/tar/header.h"
#include "base/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

#define PIECE_SIZE (128 * KIB)

struct source {
	char *path;
	char *name;
	enum tar_reach reach;
};

struct tar_packer {
	struct source *sources;
	size_t source_count;
	size_t current; /* the source that `tree` is of, or will be */
	FTS *tree;
	FTSENT *entry;
	uint64_t skipped;
	int fd; /* of the entry, while its content is being packed */
	uint64_t size;
	uint64_t left;
};

struct tar_packer *tar_packer_new(void)
{
	struct tar_packer *packer = mem_alloc(sizeof *packer);
	packer->fd = -1;
	return packer;
}

void tar_packer_rewind(struct tar_packer *packer)
{
	tree_close(&packer->tree);
	fd_close(&packer->fd);
	packer->current = 0;
	packer->skipped = 0;
}

void tar_packer_free(struct tar_packer **packer)
{
	tar_packer_rewind(*packer);
	for (size_t i = 0; i < (*packer)->source_count; i++) {
		free((*packer)->sources[i].path);
		free((*packer)->sources[i].name);
	}
	free((*packer)->sources);
	free(*packer);
}

void tar_packer_add(struct tar_packer *packer, const char *path, const char *name,
		    enum tar_reach reach)
{
	packer->sources =
		mem_resize(packer->sources, (packer->source_count + 1) * sizeof *packer->sources);
	packer->sources[packer->source_count++] =
		(struct source){mem_strdup(path), mem_strdup(name), reach};
}

/* Returns whether the entry goes into the archive, or -1. */
static int judge_entry(struct tar_packer *packer, const struct source *source, struct error *err)
{
	FTSENT *entry = packer->entry;
	bool is_top = entry->fts_level == FTS_ROOTLEVEL;
	switch (entry->fts_info) {
	case FTS_D:
		if (source->reach == TAR_ALONE)
			fts_set(packer->tree, entry, FTS_SKIP);
		return !is_top || source->name[0] != '\0';
	case FTS_F:
	case FTS_SL:
		return 1;
	case FTS_SLNONE:
		return fail(err, E_NOT_FOUND, "%s is a symbolic link that leads nowhere",
			    entry->fts_path);
	case FTS_DEFAULT:
		if (is_top && source->reach == TAR_TREE)
			return fail(err, E_INVALID, "%s is neither a regular file nor a directory",
				    entry->fts_path);
		packer->skipped++;
		return 0;
	case FTS_DP:
	case FTS_DC:
		return 0;
	default:
		errno = entry->fts_errno;
		return errno == ENOENT && !is_top
			       ? 0
			       : fail_errno(err, "cannot read %s", entry->fts_path);
	}
}

/* Returns 0 after the last. */
static int next_entry(struct tar_packer *packer, struct error *err)
{
	while (packer->current < packer->source_count) {
		const struct source *source = &packer->sources[packer->current];
		if (packer->tree == NULL)
			packer->tree = tree_open(source->path, source->reach == TAR_TREE);
		packer->entry = packer->tree == NULL ? NULL : tree_read(packer->tree);
		if (packer->entry == NULL && errno != 0) {
			fail_errno(err, "cannot read %s", source->path);
			return -1;
		}
		if (packer->entry == NULL) {
			tree_close(&packer->tree);
			packer->current++;
			continue;
		}
		int wanted = judge_entry(packer, source, err);
		if (wanted != 0)
			return wanted;
	}
	return 0;
}

static int append_header(struct tar_packer *packer, const struct stat *status, struct buf *out,
			 struct error *err)
{
	const struct source *source = &packer->sources[packer->current];
	const char *below = tree_relative(packer->entry, source->path);
	auto_free char *name = mem_printf("%s%s%s%s", source->name,
					  source->name[0] != '\0' && below[0] != '\0' ? "/" : "",
					  below, S_ISDIR(status->st_mode) ? "/" : "");
	char target[PATH_MAX] = "";
	struct tar_header header = {.type = TAR_DIRECTORY,
				    .name = name,
				    .target = target,
				    .mode = status->st_mode & ALLPERMS,
				    .modified = status->st_mtim};
	if (S_ISREG(status->st_mode)) {
		header.type = TAR_FILE;
		header.size = (uint64_t)status->st_size;
	} else if (S_ISLNK(status->st_mode)) {
		header.type = TAR_SYMLINK;
		if (readlink(packer->entry->fts_path, target, sizeof target - 1) < 0)
			return fail_errno(err, "cannot read %s", packer->entry->fts_path);
	}
	tar_append_header(out, &header);
	return 0;
}

static int fail_changed(const struct tar_packer *packer, struct error *err)
{
	return fail(err, E_CONFLICT, "%s changed while it was being read: try again",
		    packer->entry->fts_path);
}

static int begin_entry(struct tar_packer *packer, struct buf *out, struct error *err)
{
	const FTSENT *entry = packer->entry;
	if (entry->fts_info != FTS_F)
		return append_header(packer, entry->fts_statp, out, err);
	int follow = entry->fts_level == FTS_ROOTLEVEL ? 0 : O_NOFOLLOW;
	packer->fd = open(entry->fts_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | follow);
	if (packer->fd < 0 && errno == ENOENT && entry->fts_level != FTS_ROOTLEVEL)
		return 0;
	struct stat status;
	if (packer->fd < 0 || fstat(packer->fd, &status) < 0)
		return fail_errno(err, "cannot read %s", entry->fts_path);
	if (!S_ISREG(status.st_mode))
		return fail_changed(packer, err);
	packer->size = packer->left = (uint64_t)status.st_size;
	return append_header(packer, &status, out, err);
}

/* A file that grows meanwhile is cut at the size in its header. */
static int append_content(struct tar_packer *packer, struct buf *out, struct error *err)
{
	if (packer->left == 0) {
		tar_append_zeroes(out, tar_padding(packer->size));
		fd_close(&packer->fd);
		return 0;
	}
	size_t wanted = (size_t)MIN(packer->left, PIECE_SIZE);
	ssize_t got = read(packer->fd, buf_reserve(out, wanted), wanted);
	if (got < 0)
		return fail_errno(err, "cannot read %s", packer->entry->fts_path);
	if (got == 0)
		return fail_changed(packer, err);
	out->length += (size_t)got;
	packer->left -= (size_t)got;
	return 0;
}

int tar_pack(struct tar_packer *packer, struct buf *out, struct error *err)
{
	for (size_t full = out->length + PIECE_SIZE; out->length < full;) {
		if (packer->fd >= 0) {
			if (append_content(packer, out, err) < 0)
				return -1;
			continue;
		}
		int found = next_entry(packer, err);
		if (found == 0)
			tar_append_zeroes(out, 2 * TAR_BLOCK);
		if (found <= 0)
			return found;
		if (begin_entry(packer, out, err) < 0)
			return -1;
	}
	return 1;
}

/* A file that has just begun to grow has a size by the second look. */
static bool hides_its_size(const char *path)
{
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	struct stat status;
	char byte;
	return fd >= 0 && pread(fd, &byte, 1, 0) > 0 && fstat(fd, &status) == 0 &&
	       status.st_size == 0;
}

int tar_packer_survey(struct tar_packer *packer, struct tar_survey *survey, struct error *err)
{
	auto_buf struct buf header = {0};
	*survey = (struct tar_survey){.bytes = 2 * TAR_BLOCK};
	tar_packer_rewind(packer);
	int found;
	while ((found = next_entry(packer, err)) > 0) {
		const FTSENT *entry = packer->entry;
		uint64_t size = entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
		if (entry->fts_info == FTS_F && access(entry->fts_path, R_OK) < 0 &&
		    errno != ENOENT)
			return fail_errno(err, "cannot read %s", entry->fts_path);
		if (entry->fts_info == FTS_F && entry->fts_level == FTS_ROOTLEVEL && size == 0 &&
		    hides_its_size(entry->fts_path))
			return fail(err, E_INVALID,
				    "%s has content but no size, as in /proc: read it with cat",
				    entry->fts_path);
		header.length = 0;
		if (append_header(packer, entry->fts_statp, &header, err) < 0)
			return -1;
		survey->bytes += header.length + size + tar_padding(size);
	}
	survey->skipped = packer->skipped;
	tar_packer_rewind(packer);
	return found;
}
