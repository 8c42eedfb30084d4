#include "guest/files/files.h"
#include "guest/files/path.h"
#include "guest/files/removal.h"
#include "guest/files/version.h"

#include <errno.h>
#include <stdio.h>

static int delete_path(const json_t *args, const char *path, struct error *err)
{
	struct stat status;
	if (lstat(path, &status) < 0)
		return fail_errno(err, "cannot delete %s", path);
	/* A link has the ETag that reading it gives. */
	if (version_check_match(args, path, stat(path, &status) == 0 ? &status : NULL, err) < 0 ||
	    removal_check(path, err) < 0)
		return -1;
	if (remove(path) == 0)
		return 0;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return fail_errno(err, "cannot delete %s", path);
	if (!json_get_bool(args, "recursive"))
		return fail(err, E_CONFLICT,
			    "%.300s is not empty: set recursive to delete it with all in it", path);
	return removal_run(path, err);
}

json_t *file_delete(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	if (path == NULL || version_lock(job, path, NULL, err) < 0 ||
	    delete_path(args, path, err) < 0)
		return NULL;
	return json_object();
}
