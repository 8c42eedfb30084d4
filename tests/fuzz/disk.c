#include "tests/fuzz/disk.h"

#include "base/fd.h"
#include "base/tar/header.h"
#include "base/tar/unpack.h"
#include "base/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define CONTENT_BYTES_MAX (64 * KIB)

void disk_put(const char *path, struct input content)
{
	auto_free char *directory = mem_printf("%.*s/", (int)(strrchr(path, '/') - path), path);
	CHECK(directory_create(directory, 0755) == 0);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	CHECK(fd >= 0 && fd_write_all(fd, content.data, content.length) == 0);
}

void disk_put_text(const char *path, const char *text)
{
	disk_put(path, (struct input){(const uint8_t *)text, strlen(text)});
}

void disk_furnish(void)
{
	disk_put_text("/outside/file", "outside");
	disk_put_text("/outside/shared", "shared");
	disk_put_text("/home/file", "beside");
	disk_put_text(DESTINATION "/file", "old");
	disk_put_text(DESTINATION "/dir/file", "old");
	CHECK(symlink("/outside", DESTINATION "/out") == 0 &&
	      symlink("..", DESTINATION "/up") == 0 &&
	      link("/outside/shared", DESTINATION "/shared") == 0);
	/* The clock is too coarse to show a change that follows at once. */
	auto_tree FTS *tree = tree_open("/", false);
	for (const FTSENT *entry; (entry = tree_read(tree)) != NULL;)
		utimensat(AT_FDCWD, entry->fts_path, (struct timespec[2]){0}, AT_SYMLINK_NOFOLLOW);
}

static void describe_content(const FTSENT *entry, struct buf *out)
{
	char target[PATH_MAX] = "";
	buf_printf(out, "\n%s %o ", entry->fts_path, entry->fts_statp->st_mode);
	if (entry->fts_info == FTS_F)
		file_read_all(entry->fts_path, out, out->length + CONTENT_BYTES_MAX);
	else if (readlink(entry->fts_path, target, sizeof target - 1) > 0)
		buf_append_text(out, target);
}

struct buf disk_describe(const char *except)
{
	struct buf out = {0};
	auto_tree FTS *tree = tree_open("/", false);
	for (FTSENT *entry; (entry = tree_read(tree)) != NULL;) {
		const struct stat *status = entry->fts_statp;
		if (except != NULL && strcmp(entry->fts_path, except) == 0) {
			fts_set(tree, entry, FTS_SKIP);
			continue;
		}
		describe_content(entry, &out);
		buf_printf(&out, " %ju %jd", (uintmax_t)status->st_ino, (intmax_t)status->st_mtime);
		if (strcmp(entry->fts_name, "shared") != 0)
			buf_printf(&out, " %ju", (uintmax_t)status->st_nlink);
	}
	return out;
}

struct buf disk_describe_files(void)
{
	struct buf out = {0};
	auto_tree FTS *tree = tree_open("/", false);
	for (const FTSENT *entry; (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			describe_content(entry, &out);
	return out;
}

static void check_same(struct buf *before, struct buf after)
{
	CHECK(inputs_equal(input_of(before), input_of(&after)));
	buf_free(before);
	buf_free(&after);
}

void disk_check_same(struct buf *before, const char *except)
{
	check_same(before, disk_describe(except));
}

void disk_check_same_files(struct buf *before)
{
	check_same(before, disk_describe_files());
}

void disk_check_no_temporary(void)
{
	auto_tree FTS *tree = tree_open("/", false);
	for (const FTSENT *entry; (entry = tree_read(tree)) != NULL;)
		CHECK(!text_starts_with(entry->fts_name, TEMPORARY_PREFIX) ||
		      strspn(entry->fts_name + strlen(TEMPORARY_PREFIX), "0123456789abcdef") !=
			      TEMPORARY_DIGITS);
}

struct buf archive_from_lines(struct input lines)
{
	struct buf archive = {0};
	while (lines.length > 0) {
		struct input line = take_line(&lines);
		char type = (char)(TAR_FILE + take_byte(&line) % 8);
		mode_t mode = take_byte(&line) * 0101 & ALLPERMS;
		auto_free char *name = input_text(take_until(&line, ' '));
		auto_free char *target = input_text(line);
		size_t size = type == TAR_FILE ? line.length : 0;
		tar_append_header(&archive, &(struct tar_header){.type = type,
								 .name = name,
								 .target = size > 0 ? NULL : target,
								 .mode = mode,
								 .size = size,
								 .modified.tv_sec = 1});
		buf_append(&archive, line.data, size);
		tar_append_zeroes(&archive, tar_padding(size));
	}
	tar_append_zeroes(&archive, 2 * TAR_BLOCK);
	return archive;
}
