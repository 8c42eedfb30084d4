#include "clients/cli/project/defaults.h"

#include "base/fd.h"
#include "clients/cli/project/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define FILE_NAME "sandbar-options"

int defaults_read(const char *top, json_t *body, struct error *err)
{
	auto_free char *path = repository_file(top, FILE_NAME, err);
	auto_buf struct buf text = {0};
	if (path == NULL)
		return -1;
	if (file_read_all(path, &text, MIB) < 0)
		return errno == ENOENT ? 0 : fail_errno(err, "cannot read %s", path);
	auto_json json_t *defaults = json_parse(text.data, text.length, JSON_DEPTH_DEFAULT, err);
	if (!json_is_object(defaults))
		return fail(err, E_INVALID, "%s is damaged; run `sandbar setup` again", path);
	json_object_update_missing(body, defaults);
	return 0;
}

int defaults_write(const char *top, const json_t *body, struct error *err)
{
	auto_free char *path = repository_file(top, FILE_NAME, err);
	if (path == NULL)
		return -1;
	if (json_object_size(body) == 0)
		return access(path, F_OK) < 0 || unlink(path) == 0
			       ? 0
			       : fail_errno(err, "cannot remove %s", path);
	auto_buf struct buf text = {0};
	json_append(&text, body);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0 || fd_write_all(fd, text.data, text.length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}
