#include "backends/oci/accounts.h"

#include "backends/mounts/path.h"
#include "base/fd.h"
#include "base/id.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FILE_BYTES_MAX (16 * MIB)
/* runc's own bound. */
#define LINE_BYTES_MAX (64 * KIB - 1)

static bool is_readable(const struct root *root, const char *name)
{
	auto_free char *path = mem_printf("etc/%s", name);
	struct open_how how = {.flags = O_RDONLY | O_NONBLOCK | O_CLOEXEC,
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	auto_fd int fd = (int)syscall(SYS_openat2, root->fd, path, &how, sizeof how);
	struct stat status;
	auto_buf struct buf text = {0};
	if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) ||
	    fd_read_all(fd, &text, FILE_BYTES_MAX) < 0)
		return false;
	size_t line = 0;
	for (size_t i = 0; i < text.length && line < LINE_BYTES_MAX; i++)
		line = text.data[i] == '\n' ? 0 : line + 1;
	return line < LINE_BYTES_MAX;
}

int accounts_make_readable(const struct root *root, struct error *err)
{
	static const char *const names[] = {"passwd", "group"};
	auto_fd int etc = path_pin(root->fd, "etc");
	for (size_t i = 0; etc >= 0 && i < COUNT(names); i++) {
		if (is_readable(root, names[i]))
			continue;
		char suffix[ID_SIZE];
		id_random(suffix, ".moved-", 6);
		auto_free char *aside = mem_printf("%s%s", names[i], suffix);
		if (renameat(etc, names[i], etc, aside) < 0 && errno != ENOENT)
			return fail_errno(err, "cannot move the sandbox's /etc/%s aside", names[i]);
	}
	return 0;
}
