#include "clients/cli/export/archive.h"

#include "base/fd.h"
#include "base/id.h"
#include "clients/cli/display.h"
#include "clients/cli/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define PIECE_SIZE (128 * KIB)
#define NOTES_MAX 1000

int archive_open(struct archive *archive, const char *path, const char *top, struct error *err)
{
	*archive = (struct archive){
		.top = top, .path = path, .missing = json_array(), .is_complete = true};
	struct stat status;
	if (path == NULL) {
		archive->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
		archive->fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC); /* such as /dev/stdout */
	} else {
		char suffix[ID_SIZE];
		id_random(suffix, ".partial-", 6);
		archive->temporary = mem_printf("%s%s", path, suffix);
		archive->fd =
			open(archive->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	}
	if (archive->fd < 0)
		return fail_errno(err, "cannot write %s", path == NULL ? "the archive" : path);
	return 0;
}

static void flush(struct archive *archive)
{
	if (archive->write_errno == 0 &&
	    fd_write_all(archive->fd, archive->pending.data, archive->pending.length) < 0)
		archive->write_errno = errno;
	archive->pending.length = 0;
}

int archive_check(const struct archive *archive, struct error *err)
{
	if (interrupt_pending() != 0)
		return fail(err, E_UNAVAILABLE, "interrupted");
	errno = archive->write_errno;
	return errno == 0 ? 0 : fail_errno(err, "cannot write the archive");
}

int archive_commit(struct archive *archive, struct error *err)
{
	tar_append_zeroes(&archive->pending, 2 * TAR_BLOCK);
	flush(archive);
	if (archive_check(archive, err) < 0)
		return -1;
	if (archive->temporary != NULL &&
	    (fsync(archive->fd) < 0 || rename(archive->temporary, archive->path) < 0))
		return fail_errno(err, "cannot write %s", archive->path);
	fd_close(&archive->fd);
	return 0;
}

void archive_close(struct archive *archive)
{
	if (archive->fd >= 0 && archive->temporary != NULL) {
		unlink(archive->temporary);
	} else if (archive->fd >= 0) {
		/* tar takes a stream that stops between two entries for a whole one. */
		if (archive->left == 0) {
			archive_end(archive);
			archive_begin_file(archive, "INTERRUPTED", TAR_BLOCK);
		}
		flush(archive);
	}
	fd_close(&archive->fd);
	free(archive->temporary);
	buf_free(&archive->pending);
	json_decref(archive->missing);
}

void archive_begin(struct archive *archive, const struct tar_header *entry)
{
	auto_free char *name = mem_printf("%s/%s%s", archive->top, entry->name,
					  entry->type == TAR_DIRECTORY ? "/" : "");
	struct tar_header header = *entry;
	header.name = name;
	/* Unpacked by root, a set-id program would be root's. */
	header.mode &= ACCESSPERMS;
	tar_append_header(&archive->pending, &header);
	archive->size = archive->left = header.size;
	if (archive->pending.length >= PIECE_SIZE)
		flush(archive);
}

void archive_begin_file(struct archive *archive, const char *name, uint64_t size)
{
	archive_begin(archive, &(struct tar_header){.type = TAR_FILE,
						    .name = (char *)name,
						    .mode = 0600,
						    .size = size,
						    .modified.tv_sec = time(NULL)});
}

void archive_write(struct archive *archive, const void *data, size_t length)
{
	length = (size_t)MIN(length, archive->left);
	buf_append(&archive->pending, data, length);
	archive->left -= length;
	if (archive->pending.length >= PIECE_SIZE)
		flush(archive);
}

void archive_end(struct archive *archive)
{
	static const uint8_t zeroes[8 * TAR_BLOCK];
	while (archive->left > 0 && archive->write_errno == 0)
		archive_write(archive, zeroes, sizeof zeroes);
	tar_append_zeroes(&archive->pending, tar_padding(archive->size));
	archive->size = 0;
}

void archive_add_json(struct archive *archive, const char *name, const json_t *value)
{
	auto_free char *text = json_dumps(value, JSON_INDENT(2));
	archive_begin_file(archive, name, strlen(text) + 1);
	archive_write(archive, text, strlen(text));
	archive_write(archive, "\n", 1);
	archive_end(archive);
}

void archive_note(struct archive *archive, enum absence absence, const char *name,
		  const char *format, ...)
{
	char reason[1024];
	va_list values;
	va_start(values, format);
	vsnprintf(reason, sizeof reason, format, values);
	va_end(values);
	archive->is_complete &= absence == ABSENT_FOR_GOOD;
	size_t count = json_array_size(archive->missing);
	if (count > NOTES_MAX)
		return;
	if (count == NOTES_MAX)
		text_copy(reason, sizeof reason, "missing, and perhaps more: the list stops here");
	complain("%s: %s", name, reason);
	json_array_append_new(archive->missing,
			      json_pack("{s:o, s:o}", "name", json_from_text(name), "reason",
					json_from_text(reason)));
}
