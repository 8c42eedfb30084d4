#include "base/fd.h"
#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"

#include <errno.h>

static int make(const char *path, int mode, struct stat *status, struct error *err)
{
	auto_free char *parent = path_parent(path);
	bool made = directory_create(parent, ACCESSPERMS) == 0 &&
		    mkdir(path, mode < 0 ? ACCESSPERMS : (mode_t)mode) == 0;
	/* The umask has no say in a mode that was asked for. */
	if (made ? mode >= 0 && chmod(path, (mode_t)mode) < 0 : errno != EEXIST)
		return fail_errno(err, "cannot make %s", path);
	if (stat(path, status) < 0 || !S_ISDIR(status->st_mode))
		return fail(
			err, E_CONFLICT,
			"%.300s exists and is not a directory: delete it, or choose another name",
			path);
	return 0;
}

json_t *file_mkdir(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	struct stat status;
	if (path == NULL || make(path, mode_from_args(args), &status, err) < 0)
		return NULL;
	return info_from_status(path, &status);
}
