#include "tests/fuzz/confinement.h"

#include "base/fd.h"
#include "tests/fuzz/fuzz.h"

#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

void __asan_on_error(void);
void __ubsan_on_report(void);

static char *mount_point;
static int real_root;
static int real_directory;
static bool is_inside;

static void require(bool holds, const char *step)
{
	if (!holds)
		err(EXIT_FAILURE, "this target runs only when confined, and cannot %s", step);
}

static void write_setting(const char *path, const char *text)
{
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	require(fd >= 0 && fd_write_all(fd, text, strlen(text)) == 0, "map its user");
}

void confinement_prepare(const char *scratch)
{
	auto_free char *users = mem_printf("0 %u 1", geteuid());
	auto_free char *groups = mem_printf("0 %u 1", getegid());
	mount_point = mem_printf("%s/root", scratch);
	require(directory_create(mount_point, 0755) == 0, "make its root");
	require(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0, "make a user namespace");
	write_setting("/proc/self/setgroups", "deny");
	write_setting("/proc/self/uid_map", users);
	write_setting("/proc/self/gid_map", groups);
	require(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0, "make its mounts private");
	real_root = open("/", O_PATH | O_CLOEXEC);
	real_directory = open(".", O_PATH | O_CLOEXEC);
	require(real_root >= 0 && real_directory >= 0, "keep its way back");
	umask(022);
}

static bool is_on(const char *path, dev_t device)
{
	struct stat status;
	return stat(path, &status) == 0 && status.st_dev == device;
}

void confinement_enter(void)
{
	struct stat below;
	struct stat root;
	require(stat(mount_point, &below) == 0 &&
			mount("fuzz", mount_point, "tmpfs", MS_NOEXEC | MS_NODEV | MS_NOSUID,
			      "size=4m,nr_inodes=500,mode=755") == 0 &&
			stat(mount_point, &root) == 0,
		"mount its root");
	is_inside = true;
	require(chroot(mount_point) == 0 && chdir("/") == 0, "enter its root");
	require(root.st_dev != below.st_dev && is_on("/..", root.st_dev) &&
			is_on("..", root.st_dev) && access("/proc", F_OK) < 0,
		"tell that it is");
}

void confinement_leave(void)
{
	if (!is_inside)
		return;
	is_inside = false;
	require(fchdir(real_root) == 0 && chroot(".") == 0 && fchdir(real_directory) == 0 &&
			umount2(mount_point, MNT_DETACH) == 0,
		"leave its root");
}

/* A report needs the symbolizer, and a place for the input. */
void __asan_on_error(void)
{
	confinement_leave();
}

void __ubsan_on_report(void)
{
	confinement_leave();
}
