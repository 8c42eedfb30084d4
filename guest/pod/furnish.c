#include "guest/pod/furnish.h"

#include "base/error.h"
#include "base/fd.h"
#include "base/link.h"
#include "base/pod.h"
#include "base/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define GUEST_BYTES_MAX (256 * MIB)

static int write_file(const char *path, mode_t mode, const void *data, size_t length,
		      struct error *err)
{
	unlink(path);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (fd < 0 || fd_write_all(fd, data, length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

/* The kernel does not let the workload trace a program that it cannot read, so a relay is out of
 * reach from its first instruction. gVisor does not run such a program. */
static int copy_guest(struct error *err)
{
	auto_buf struct buf guest = {0};
	if (file_read_all("/proc/self/exe", &guest, GUEST_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read the guest");
	if (write_file(POD_GUEST, 0111, guest.data, guest.length, err) < 0)
		return -1;
	const char *const argv[] = {POD_GUEST, "--version", NULL};
	pid_t trial = spawn(&(struct spawn){.argv = argv}, err);
	if (trial > 0)
		waitpid(trial, NULL, 0);
	else if (chmod(POD_GUEST, 0555) < 0)
		return fail_errno(err, "cannot open up " POD_GUEST);
	return 0;
}

/* Under fsGroup a directory inherits the set-group-ID bit, and would pass it to all below. */
static int make_directory(const char *path, struct error *err)
{
	if (mkdir(path, 0755) < 0 ? errno != EEXIST : chmod(path, 0755) < 0)
		return fail_errno(err, "cannot create %s on the sandbox's volume", path);
	return 0;
}

int furnish_main(char **operands)
{
	static const char include[] = "Include " LINK_PRESETS "/ssh_config\n";
	struct error err;
	int result = copy_guest(&err);
	if (result == 0)
		result = write_file(POD_TOOLS "/" POD_SSH_CONFIG, 0444, include, strlen(include),
				    &err);
	for (; result == 0 && *operands != NULL; operands++)
		result = make_directory(*operands, &err);
	if (result < 0)
		fprintf(stderr, "sandbar-guest: %s\n", err.message);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
