/* A box's disk is a sparse ext4 image beside its directory, mounted on that directory. */
#include "backends/limits/disk.h"

#include "backends/limits/limits.h"
#include "backends/mounts/path.h"
#include "backends/tool.h"
#include "backends/tree.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define STAGED ".staged"
#define FORMAT_TIMEOUT_MS 300000
/* Files rather than ext4's reserve, which holds no inodes and which an overlay's writes may use. */
#define ROOM_FILES 32
#define ROOM_FILE_BYTES (16 * KIB)

/* An ordinary PATH has no sbin. */
static const char *const tool_environment[] = {"PATH=/usr/sbin:/usr/bin:/sbin:/bin", NULL};

static int64_t megabytes_of(const struct box *box)
{
	return json_get_int(json_object_get(box->definition, "limits"), "disk_mb", 0);
}

static char *image_of(const struct box *box, const char *suffix)
{
	return mem_printf("%s.disk%s", box->directory, suffix);
}

uint64_t disk_bytes(const struct box *box)
{
	return (uint64_t)megabytes_of(box) * MIB;
}

bool disk_exists(const struct box *box)
{
	auto_free char *image = image_of(box, "");
	return megabytes_of(box) > 0 && access(image, F_OK) == 0;
}

static bool is_mounted(const struct box *box)
{
	auto_free char *above = mem_printf("%s/..", box->directory);
	struct stat inner;
	struct stat outer;
	return stat(box->directory, &inner) == 0 && stat(above, &outer) == 0 &&
	       inner.st_dev != outer.st_dev;
}

static int run_mkfs(const char *const *argv, struct error *err)
{
	return tool_run(&(struct tool){.argv = argv,
				       .env = tool_environment,
				       .package = "e2fsprogs",
				       .timeout_ms = FORMAT_TIMEOUT_MS},
			err);
}

int disk_check(struct error *err)
{
	if (geteuid() != 0)
		return fail(err, E_INVALID, "only root can mount a disk; run the server as root");
	if (access("/dev/loop-control", W_OK) < 0)
		return fail(err, E_INVALID,
			    "there are no loop devices; run `modprobe loop`, or give the server's "
			    "container /dev/loop-control and /dev/loop*");
	return run_mkfs(ARGV("mkfs.ext4", "-V"), err);
}

/* It gets its name only when it is whole. */
static int format(const struct box *box, const char *image, struct error *err)
{
	if (disk_check(err) < 0)
		return -1;
	auto_free char *draft = image_of(box, ".new");
	unlink(draft);
	auto_fd int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0 || ftruncate(fd, megabytes_of(box) * (off_t)MIB) < 0)
		return fail_errno(err, "cannot create %s of that size", draft);
	if (run_mkfs(ARGV("mkfs.ext4", "-q", "-m0", "-b4096", "-i8192", "-I256", "-E",
			  "lazy_itable_init,lazy_journal_init,nodiscard", draft),
		     err) < 0)
		return -1;
	return rename(draft, image) < 0 ? fail_errno(err, "cannot create %s", image) : 0;
}

/* `mount` reuses a loop device that has the image already, and has it freed after its last use. */
static int mount_image(const struct box *box, const char *image, struct error *err)
{
	return tool_run(&(struct tool){.argv = ARGV("mount", "-t", "ext4", "-o",
						    "loop,nodev,nosuid,discard,noinit_itable",
						    image, box->directory),
				       .env = tool_environment,
				       .package = "mount"},
			err);
}

int disk_attach(const struct box *box, struct error *err)
{
	if (megabytes_of(box) == 0 || is_mounted(box))
		return 0;
	auto_free char *image = image_of(box, "");
	if (directory_create(box->directory, 0700) < 0)
		return fail_errno(err, "cannot create %s", box->directory);
	bool is_new = access(image, F_OK) < 0 && errno == ENOENT;
	if ((!is_new || format(box, image, err) == 0) && mount_image(box, image, err) == 0)
		return 0;
	err->code = is_new ? E_INVALID : E_UNAVAILABLE;
	return error_wrap(err, "limits.disk_mb cannot be enforced");
}

void disk_reattach(const struct box *box)
{
	struct error ignored;
	if (megabytes_of(box) > 0 && disk_exists(box))
		disk_attach(box, &ignored);
}

/* Removing the mount point also frees the disk from mount namespaces that have a copy of it. */
static int unmount(const struct box *box, struct error *err)
{
	while (is_mounted(box))
		if (umount2(box->directory, MNT_DETACH | UMOUNT_NOFOLLOW) < 0)
			return fail_errno(err, "cannot unmount %s", box->directory);
	rmdir(box->directory);
	return 0;
}

static int remove_image(const struct box *box, const char *suffix, struct error *err)
{
	auto_free char *image = image_of(box, suffix);
	return unlink(image) < 0 && errno != ENOENT ? fail_errno(err, "cannot remove %s", image)
						    : 0;
}

static int remove_disk(const struct box *box, struct error *err)
{
	if (unmount(box, err) < 0 || remove_image(box, "", err) < 0)
		return -1;
	return remove_image(box, ".new", err);
}

int disk_remove(const struct box *box, struct error *err)
{
	if (megabytes_of(box) == 0)
		return 0;
	return disk_discard_next(box, err) < 0 ? -1 : remove_disk(box, err);
}

char *disk_next_directory(const struct box *box)
{
	return mem_printf("%s.next", box->directory);
}

static int move_image(const char *from, const char *to, struct error *err)
{
	auto_free char *parent = path_parent(to);
	return rename(from, to) < 0 ? fail_errno(err, "cannot create %s", to)
				    : directory_sync(parent, err);
}

static int sync_disk(const struct box *box, struct error *err)
{
	auto_fd int fd = open(box->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 || syncfs(fd) < 0 ? fail_errno(err, "cannot sync %s", box->directory) : 0;
}

int disk_stage_next(const struct box *box, struct error *err)
{
	auto_free char *directory = disk_next_directory(box);
	struct box next = {.directory = directory};
	auto_free char *image = image_of(&next, "");
	auto_free char *staged = image_of(box, STAGED);
	if (sync_disk(&next, err) < 0 || unmount(&next, err) < 0)
		return -1;
	return move_image(image, staged, err);
}

int disk_switch_to_next(const struct box *box, struct error *err)
{
	auto_free char *image = image_of(box, "");
	auto_free char *staged = image_of(box, STAGED);
	if (access(staged, F_OK) == 0 &&
	    (unmount(box, err) < 0 || move_image(staged, image, err) < 0))
		return -1;
	return disk_exists(box) ? disk_attach(box, err) : 0;
}

int disk_discard_next(const struct box *box, struct error *err)
{
	if (megabytes_of(box) == 0)
		return 0;
	auto_free char *directory = disk_next_directory(box);
	if (remove_disk(&(struct box){.directory = directory}, err) < 0)
		return -1;
	return remove_image(box, STAGED, err);
}

int disk_check_room(const struct box *box, struct error *err)
{
	struct statvfs disk;
	if (megabytes_of(box) == 0 || statvfs(box->directory, &disk) < 0 ||
	    (disk.f_favail >= ROOM_FILES / 2 &&
	     disk.f_bavail * disk.f_frsize >= ROOM_FILES / 4 * ROOM_FILE_BYTES))
		return 0;
	return fail(err, E_NO_SPACE, "the files leave no room to boot");
}

static char *room_file(const struct box *box, int index)
{
	return mem_printf("%s/room-%d", box->directory, index);
}

/* After the boot of a full box, this holds what that boot left. */
void disk_hold_room(const struct box *box)
{
	for (int i = 0; megabytes_of(box) > 0 && i < ROOM_FILES && is_mounted(box); i++) {
		auto_free char *path = room_file(box, i);
		auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
		if (fd < 0 || fallocate(fd, 0, 0, ROOM_FILE_BYTES) < 0)
			return;
	}
}

void disk_release_room(const struct box *box)
{
	for (int i = 0; megabytes_of(box) > 0 && i < ROOM_FILES; i++) {
		auto_free char *path = room_file(box, i);
		unlink(path);
	}
}
