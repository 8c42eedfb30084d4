#include "base/fd.h"
#include "guest/files/files.h"
#include "guest/files/path.h"
#include "guest/files/replacement.h"

/* Returns the file's size. */
static int64_t receive_file(struct job *job, const char *path, struct error *err)
{
	auto_replacement struct replacement replacement;
	if (replacement_open(&replacement, path, err) < 0)
		return -1;
	int64_t size = 0;
	const uint8_t *data;
	ssize_t got;
	while ((got = job_read(job, &data, err)) > 0) {
		if (fd_write_all(replacement.fd, data, (size_t)got) < 0)
			return fail_errno(err, "cannot write %s", path);
		size += got;
	}
	return got < 0 || replacement_commit(&replacement, err) < 0 ? -1 : size;
}

json_t *file_write(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	int64_t size = path == NULL ? -1 : receive_file(job, path, err);
	if (size < 0)
		return NULL;
	return json_pack("{s:o, s:I}", "path", path_to_json(path), "size", (json_int_t)size);
}
