#include "base/fd.h"
#include "base/link.h"
#include "guest/files/files.h"
#include "guest/files/path.h"
#include "guest/files/version.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Files in /proc and /sys misstate their size, so one that claims to be small is read whole. */
#define SMALL_BYTES_MAX ((off_t)LINK_DATA_MAX)
#define MISSTATED_BYTES_MAX (64 * MIB)

struct span {
	int64_t offset;
	int64_t length;
	bool partial; /* it answers a Range */
};

/* Returns -1 if there are no digits. */
static int64_t take_number(const char **text)
{
	return isdigit((unsigned char)**text) ? strtoll(*text, (char **)text, 10) : -1;
}

/* As HTTP allows, a Range that is malformed or has several parts is ignored. */
static bool span_from_range(const char *range, int64_t size, struct span *span)
{
	if (strncasecmp(range, "bytes=", strlen("bytes=")) != 0)
		return false;
	range += strlen("bytes=");
	int64_t first = take_number(&range);
	if (*range++ != '-')
		return false;
	int64_t last = take_number(&range);
	if (*range != '\0' || (first < 0 && last < 0) || (last >= 0 && last < first))
		return false;
	span->offset = first >= 0 ? first : MAX(size - last, 0);
	span->length = (first >= 0 && last >= 0 && last < size ? last + 1 : size) - span->offset;
	return true;
}

static int choose_span(const json_t *args, const struct stat *status, int64_t size,
		       struct span *span, struct error *err)
{
	const char *range = json_get_text(args, "range", NULL);
	const char *version = json_get_text(args, "if_range", NULL);
	if (range != NULL &&
	    (json_object_get(args, "offset") != NULL || json_object_get(args, "length") != NULL))
		return fail(err, E_INVALID, "give either Range, or offset and length");
	int64_t offset = json_get_int(args, "offset", 0);
	span->offset = offset < 0 ? MAX(size + offset, 0) : offset;
	span->length = MIN(json_get_int(args, "length", size), size - span->offset);
	span->partial = range != NULL && (version == NULL || etag_is_listed(status, version)) &&
			span_from_range(range, size, span);
	if (span->length < 0 || (span->partial && span->length == 0))
		return fail_at(err, E_OUT_OF_RANGE, (uint64_t)size,
			       "that is past the end of the file, which has %" PRId64 " bytes",
			       size);
	return 0;
}

/* A file that grows meanwhile is cut at the length that was announced. */
static int send_span(struct job *job, int fd, const char *path, struct span span, struct error *err)
{
	uint8_t piece[LINK_DATA_MAX];
	while (span.length > 0) {
		ssize_t got =
			pread(fd, piece, MIN((uint64_t)span.length, sizeof piece), span.offset);
		if (got < 0)
			return fail_errno(err, "cannot read %s", path);
		if (got == 0)
			return fail(err, E_CONFLICT, "%s shrank while it was being read: try again",
				    path);
		if (job_send(job, piece, (size_t)got, err) < 0)
			return -1;
		span.offset += got;
		span.length -= got;
	}
	return 0;
}

static int send_file(struct job *job, const json_t *args, const char *path, struct error *err)
{
	struct stat status;
	auto_fd int fd = path_open_regular(path, &status, err);
	if (fd < 0 || version_check_match(args, path, &status, err) < 0)
		return -1;
	auto_buf struct buf content = {0};
	bool is_small = status.st_size <= SMALL_BYTES_MAX;
	if (is_small && fd_read_all(fd, &content, MISSTATED_BYTES_MAX) < 0 && errno != EAGAIN)
		return fail_errno(err, "cannot read %s", path);
	int64_t size = is_small ? (int64_t)content.length : status.st_size;
	struct span span = {0};
	bool unchanged = etag_is_listed(&status, json_get_text(args, "if_none_match", ""));
	if (!unchanged && choose_span(args, &status, size, &span, err) < 0)
		return -1;
	json_t *head =
		json_pack("{s:I, s:s, s:I, s:I, s:b, s:b}", "size", (json_int_t)size, "etag",
			  etag_of(&status).text, "offset", (json_int_t)span.offset, "length",
			  (json_int_t)span.length, "partial", span.partial, "unchanged", unchanged);
	if (is_small)
		job_gather(job);
	if (job_send_head(job, head, err) < 0)
		return -1;
	if (is_small && span.length > 0)
		return job_send(job, content.data + span.offset, (size_t)span.length, err);
	return send_span(job, fd, path, span, err);
}

json_t *file_read(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	return path == NULL || send_file(job, args, path, err) < 0 ? NULL : json_object();
}
