#include "guest/files/info.h"

#include "base/clock.h"
#include "base/link.h"
#include "guest/files/path.h"
#include "guest/files/version.h"

#include <limits.h>
#include <sys/param.h>
#include <unistd.h>

/* The rest is for the result's other members, two of which may be paths. */
#define ITEMS_BYTES_MAX (LINK_GUEST_PAYLOAD_MAX - 128 * KIB)
/* RFC 3339 has the years 0 to 9999. */
#define SECONDS_MIN (-62167219200LL)
#define SECONDS_MAX 253402300799LL

static const char *type_name(mode_t mode)
{
	switch (mode & S_IFMT) {
	case S_IFREG:
		return "file";
	case S_IFDIR:
		return "directory";
	case S_IFLNK:
		return "symlink";
	case S_IFIFO:
		return "fifo";
	case S_IFSOCK:
		return "socket";
	default:
		return "device";
	}
}

json_t *info_from_status(const char *path, const struct stat *status)
{
	int64_t seconds = MIN(MAX(status->st_mtim.tv_sec, SECONDS_MIN), SECONDS_MAX);
	int64_t milliseconds = seconds < 0 ? 0 : status->st_mtim.tv_nsec / 1000000;
	char time[TIME_TEXT_SIZE];
	json_t *info = json_pack("{s:o, s:s, s:I, s:o, s:s}", "path", path_to_json(path), "type",
				 type_name(status->st_mode), "size", (json_int_t)status->st_size,
				 "mode", json_sprintf("%04o", status->st_mode & ALLPERMS),
				 "modified_at", clock_format(seconds * 1000 + milliseconds, time));
	json_object_set_new(info, "uid", json_integer(status->st_uid));
	json_object_set_new(info, "gid", json_integer(status->st_gid));
	if (S_ISREG(status->st_mode))
		json_object_set_new(info, "etag", json_string(etag_of(status).text));
	if (S_ISLNK(status->st_mode)) {
		char target[PATH_MAX] = "";
		if (readlink(path, target, sizeof target - 1) > 0)
			json_object_set_new(info, "target", path_to_json(target));
	}
	return info;
}

json_t *info_from_path(const char *path, struct error *err)
{
	struct stat status;
	if (lstat(path, &status) == 0)
		return info_from_status(path, &status);
	fail_errno(err, "cannot look at %s", path);
	return NULL;
}

int mode_from_args(const json_t *args)
{
	const char *text = json_get_text(args, "mode", NULL);
	return text == NULL ? -1 : (int)(strtol(text, NULL, 8) & ALLPERMS);
}

bool items_add(struct items *items, json_t *item)
{
	items->bytes += json_text_length(item) + 1;
	if (items->bytes <= ITEMS_BYTES_MAX)
		return json_array_append_new(items->array, item) == 0;
	json_decref(item);
	return false;
}
