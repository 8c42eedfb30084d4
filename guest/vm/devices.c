#include "guest/vm/devices.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <net/if.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define RETRY_US 2000
#define RETRIES_MAX 10000

#define auto_glob __attribute__((cleanup(globfree)))

/* Their names sort each after those that it needs. */
static int load_modules(struct error *err)
{
	auto_glob glob_t found = {0};
	glob("/*.ko", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *path = found.gl_pathv[i];
		auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
		if (fd < 0 || (syscall(SYS_finit_module, fd, "", 0) < 0 && errno != EEXIST))
			return fail_errno(err, "the kernel refuses its module %s", path);
		unlink(path);
	}
	return 0;
}

static int raise_loopback(struct error *err)
{
	auto_fd int fd = fd_socket(AF_INET);
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK};
	if (fd < 0 || ioctl(fd, SIOCSIFFLAGS, &request) < 0)
		return fail_errno(err, "cannot bring loopback up");
	return 0;
}

int devices_init(struct error *err)
{
	mkdir("/dev", 0755);
	if (mount("devtmpfs", "/dev", "devtmpfs", MS_NOSUID, NULL) < 0)
		return fail_errno(err, "cannot mount /dev");
	return load_modules(err) < 0 ? -1 : raise_loopback(err);
}

int devices_open(const char *pattern, int flags, struct error *err)
{
	for (int i = 0; i < RETRIES_MAX; i++) {
		auto_glob glob_t found = {0};
		int fd = glob(pattern, 0, NULL, &found) == 0
				 ? open(found.gl_pathv[0], flags | O_CLOEXEC)
				 : -1;
		if (fd >= 0)
			return fd;
		usleep(RETRY_US);
	}
	return fail(err, E_NOT_FOUND, "the device %s did not appear", pattern);
}

int devices_open_port(int number, struct error *err)
{
	auto_free char *pattern = mem_printf("/dev/vport*p%d", number);
	auto_fd int fd = devices_open(pattern, O_RDWR, err);
	if (fd < 0)
		return -1;
	/* Until then it is hung up, and reading it gives an end of file. */
	for (int i = 0; i < RETRIES_MAX; i++) {
		if (poll(&(struct pollfd){.fd = fd}, 1, 0) == 0)
			return fd_take(&fd);
		usleep(RETRY_US);
	}
	return fail(err, E_TIMEOUT, "the host did not connect to %s", pattern);
}
