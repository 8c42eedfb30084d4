#include "guest/vm/root.h"

#include "base/fd.h"
#include "base/link.h"
#include "guest/vm/devices.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#define DISK "/dev/vda"
#define NEW_ROOT "/disk"
/* Older systems have no header for it. */
#define EXT4_IOC_RESIZE_FS _IOW('f', 16, uint64_t)

/* Whatever else the image or the workload has put there gives way. */
static void make_directory(const char *path, mode_t mode)
{
	struct stat status;
	if (lstat(path, &status) == 0 && !S_ISDIR(status.st_mode))
		unlink(path);
	mkdir(path, mode);
}

static int mount_at(const char *path, const char *source, const char *type, unsigned long flags,
		    const char *options, struct error *err)
{
	make_directory(path, 0755);
	if (mount(source, path, type, flags, options) < 0)
		return fail_errno(err, "cannot mount %s on %s", source, path);
	return 0;
}

static int mount_disk(struct error *err)
{
	auto_fd int disk = devices_open(DISK, O_RDONLY, err);
	/* Unwritten parts of the disk are zero already, and `discard` gives room back to the host.
	 */
	if (disk < 0 || mount_at(NEW_ROOT, DISK, "ext4", 0, "noinit_itable,discard", err) < 0)
		return -1;
	auto_fd int root = open(NEW_ROOT, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct statfs status;
	if (root < 0 || fstatfs(root, &status) < 0)
		return fail_errno(err, "cannot examine the disk");
	uint64_t blocks = (uint64_t)lseek(disk, 0, SEEK_END) / (uint64_t)status.f_bsize;
	/* One with errors cannot be grown, and its files must stay within reach. */
	if (ioctl(root, EXT4_IOC_RESIZE_FS, &blocks) < 0)
		perror("sandbar-guest: cannot grow the file system");
	return 0;
}

static int switch_root(struct error *err)
{
	if (mount_at(NEW_ROOT "/dev", "/dev", NULL, MS_MOVE, NULL, err) < 0 ||
	    mount_at(NEW_ROOT "/run", "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV, "mode=755", err) < 0)
		return -1;
	if (mknod(NEW_ROOT ROOT_GUEST_PATH, S_IFREG, 0) < 0 ||
	    mount("/init", NEW_ROOT ROOT_GUEST_PATH, NULL, MS_BIND, NULL) < 0 ||
	    chdir(NEW_ROOT) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
		return fail_errno(err, "cannot make the disk the root");
	return 0;
}

static int mount_system(struct error *err)
{
	static const char *const links[][2] = {{"/proc/self/fd", "/dev/fd"},
					       {"fd/0", "/dev/stdin"},
					       {"fd/1", "/dev/stdout"},
					       {"fd/2", "/dev/stderr"}};
	for (size_t i = 0; i < COUNT(links); i++)
		if (symlink(links[i][0], links[i][1]) < 0)
			return fail_errno(err, "cannot create %s", links[i][1]);
	make_directory("/proc", 0555);
	make_directory("/run/lock", 01777);
	if (mount_at("/dev/pts", "devpts", "devpts", MS_NOSUID, "gid=5,mode=620", err) < 0 ||
	    mount_at("/dev/shm", "tmpfs", "tmpfs", MS_NOSUID | MS_NODEV, NULL, err) < 0)
		return -1;
	return mount_at("/sys", "sysfs", "sysfs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL, err);
}

static void append_if_absent(const char *path, const char *line, int flags)
{
	auto_buf struct buf text = {0};
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC | flags, 0644);
	if (fd < 0 || fd_read_all(fd, &text, 16 * MIB) < 0 || strstr(buf_text(&text), line) != NULL)
		return;
	if (text.length > 0 && text.data[text.length - 1] != '\n')
		fd_write_all(fd, "\n", 1);
	fd_write_all(fd, line, strlen(line));
}

/* Nothing here is worth refusing a boot for. */
static void furnish(const char *hostname)
{
	mkdir("/tmp", 01777);
	mkdir("/root", 0700);
	if (access("/workspace/", X_OK) < 0)
		make_directory("/workspace", 0755);
	mkdir("/etc", 0755);
	auto_free char *name = mem_printf("%s\n", hostname);
	auto_free char *address = mem_printf("127.0.1.1\t%s\n", hostname);
	append_if_absent("/etc/hostname", name, O_TRUNC);
	append_if_absent("/etc/hosts", "127.0.0.1\tlocalhost\n", 0);
	append_if_absent("/etc/hosts", address, 0);
	mkdir("/etc/ssh", 0755);
	mkdir("/etc/ssh/ssh_config.d", 0755);
	append_if_absent("/etc/ssh/ssh_config.d/sandbar.conf",
			 "Include " LINK_PRESETS "/ssh_config\n", 0);
}

int root_enter(const char *hostname, struct error *err)
{
	umask(0);
	if (mount_disk(err) < 0 || switch_root(err) < 0 || mount_system(err) < 0)
		return -1;
	furnish(hostname);
	umask(022);
	if (sethostname(hostname, strlen(hostname)) < 0)
		return fail_errno(err, "cannot set the host name");
	return 0;
}
