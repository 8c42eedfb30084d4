#include "base/fd.h"
#include "guest/files/files.h"
#include "guest/files/path.h"
#include "guest/files/replacement.h"
#include "guest/files/text/substitute.h"
#include "guest/files/version.h"

#define TRIES_MAX 5

static int load(const json_t *args, const char *path, struct buf *bytes, struct stat *status,
		struct error *err)
{
	auto_fd int fd = path_open_regular(path, status, err);
	if (fd < 0 || version_check_match(args, path, status, err) < 0)
		return -1;
	if ((uint64_t)status->st_size > EDIT_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "%.300s is over %zu MiB, too large to edit: use sed in a command", path,
			    EDIT_BYTES_MAX / MIB);
	return fd_read_all(fd, bytes, EDIT_BYTES_MAX) < 0 ? fail_errno(err, "cannot read %s", path)
							  : 0;
}

/* The lock keeps out other jobs, but not the workload. Returns 0 if that changed the file
 * meanwhile, and 1 once the edit is made. */
static int try_edit(const json_t *args, const char *path, struct substitution *change,
		    struct stat *status, struct error *err)
{
	auto_document struct document document = {0};
	auto_buf struct buf edited = {0};
	if (load(args, path, &document.bytes, status, err) < 0)
		return -1;
	if (substitute(&document, change, &edited, err) < 0)
		return error_wrap(err, "cannot edit %s", path);
	auto_replacement struct replacement replacement;
	if (replacement_open(&replacement, path, err) < 0)
		return -1;
	if (fd_write_all(replacement.fd, edited.data, edited.length) < 0)
		return fail_errno(err, "cannot write %s", path);
	if (replacement_sync(&replacement, err) < 0)
		return -1;
	struct stat now;
	if (stat(path, &now) < 0 || !etag_is_listed(&now, etag_of(status).text))
		return 0;
	if (replacement_commit(&replacement, false, err) < 0)
		return -1;
	return fstat(replacement.fd, status) < 0 ? fail_errno(err, "cannot look at %s", path) : 1;
}

json_t *file_edit(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	auto_free char *real = path == NULL ? NULL : path_follow_links(path, err);
	if (real == NULL || version_lock(job, real, NULL, err) < 0)
		return NULL;
	struct substitution change = {.old_text = json_get_text(args, "old_string", ""),
				      .new_text = json_get_text(args, "new_string", ""),
				      .everywhere = json_get_bool(args, "replace_all")};
	struct stat status;
	int made = 0;
	for (int tries = 0; made == 0 && tries < TRIES_MAX; tries++)
		made = try_edit(args, path, &change, &status, err);
	if (made == 0)
		fail(err, E_CONFLICT,
		     "a process keeps changing %.300s: edit it when that has ended", path);
	if (made <= 0)
		return NULL;
	return json_pack("{s:o, s:I, s:s, s:I, s:I}", "path", path_to_json(path), "size",
			 (json_int_t)status.st_size, "etag", etag_of(&status).text, "replacements",
			 (json_int_t)change.count, "line", (json_int_t)change.first_line);
}
