#include "guest/files/files.h"
#include "guest/files/info.h"
#include "guest/files/path.h"

json_t *file_stat(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	if (path == NULL)
		return NULL;
	if (!json_get_bool(args, "follow"))
		return info_from_path(path, err);
	auto_free char *real = realpath(path, NULL);
	if (real != NULL)
		return info_from_path(real, err);
	fail_errno(err, "cannot look at %s", path);
	return NULL;
}
