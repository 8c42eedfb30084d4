#include "backends/mounts/idmap.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define STACK_BYTES (64 * KIB)

/* A user namespace that only serves to describe a mapping. */
struct mapping {
	int fd;
	uid_t owner;
	gid_t group;
};

static void keep_ids(struct buf *map, uint32_t first, uint32_t end)
{
	if (first < end)
		buf_printf(map, "%u %u %u\n", first, first, end - first);
}

/* If the whole map is refused, its first line alone is tried. */
static int write_map(pid_t pid, const char *name, const char *map)
{
	auto_free char *path = mem_printf("/proc/%d/%s", pid, name);
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return -1;
	return fd_write_all(fd, map, strlen(map)) == 0 ? 0
						       : fd_write_all(fd, map, strcspn(map, "\n"));
}

static int leave(void *unused)
{
	return 0;
}

/* The child exits at once. Its namespace can be set up and opened until it is reaped. */
int idmap_namespace(const char *uid_map, const char *gid_map)
{
	auto_free char *stack = mem_alloc(STACK_BYTES);
	pid_t pid = clone(leave, stack + STACK_BYTES, CLONE_NEWUSER | SIGCHLD, NULL);
	if (pid < 0)
		return -1;
	auto_free char *path = mem_printf("/proc/%d/ns/user", pid);
	bool written =
		write_map(pid, "uid_map", uid_map) == 0 && write_map(pid, "gid_map", gid_map) == 0;
	int fd = written ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	int number = errno;
	while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	errno = number;
	return fd;
}

/* Swaps the two ids. The rest map to themselves, as a file with an unmapped owner or group can be
 * neither written nor deleted; but in a container, the rest are not ours to map. */
static const char *swap_ids(struct buf *map, uint32_t on_disk, uint32_t seen)
{
	buf_printf(map, "%u %u 1\n", on_disk, seen);
	if (on_disk != seen)
		buf_printf(map, "%u %u 1\n", seen, on_disk);
	keep_ids(map, 0, MIN(on_disk, seen));
	keep_ids(map, MIN(on_disk, seen) + 1, MAX(on_disk, seen));
	keep_ids(map, MAX(on_disk, seen) + 1, UINT32_MAX);
	return buf_text(map);
}

static int open_mapping(struct mapping *mapping, const struct stat *status, uid_t uid)
{
	if (mapping->fd >= 0 && mapping->owner == status->st_uid &&
	    mapping->group == status->st_gid)
		return 0;
	fd_close(&mapping->fd);
	auto_buf struct buf uids = {0};
	auto_buf struct buf gids = {0};
	mapping->owner = status->st_uid;
	mapping->group = status->st_gid;
	mapping->fd = idmap_namespace(swap_ids(&uids, mapping->owner, uid),
				      swap_ids(&gids, mapping->group, uid));
	return mapping->fd < 0 ? -1 : 0;
}

static int set_attributes(int tree, struct mount_attr attributes)
{
	return (int)syscall(SYS_mount_setattr, tree, "", AT_EMPTY_PATH | AT_RECURSIVE, &attributes,
			    sizeof attributes);
}

int idmap_directory(const char *path, int namespace)
{
	auto_fd int tree =
		(int)syscall(SYS_open_tree, AT_FDCWD, path, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
	struct mount_attr attributes = {.attr_set = MOUNT_ATTR_IDMAP | MOUNT_ATTR_RDONLY,
					.propagation = MS_PRIVATE,
					.userns_fd = namespace};
	return tree < 0 || set_attributes(tree, attributes) < 0 ? -1 : fd_take(&tree);
}

static bool is_public(const struct stat *status)
{
	mode_t needed = S_ISDIR(status->st_mode) ? S_IROTH | S_IXOTH : S_IROTH;
	return (status->st_mode & needed) == needed;
}

static int explain(const struct share *share, struct error *err)
{
	const char *cause =
		errno == EINVAL ? "its file system, or one mounted below it, has no idmapped mounts"
		: errno == ENOSYS ? "idmapped mounts need Linux 5.12"
		: errno == EPERM  ? "it is idmapped already, or the server's container forbids that"
				  : strerror(errno);
	return fail(
		err, E_INVALID,
		"cannot give the files of %s to the sandbox's user: %s. Run the server as their "
		"owner rather than root, use --copy, or let everyone read the directory and "
		"mount it read-only",
		share->text, cause);
}

static int idmap_share(struct share *share, struct mapping *mapping, uid_t uid, struct error *err)
{
	struct stat status;
	auto_fd int tree =
		(int)syscall(SYS_open_tree, share->fd, "",
			     OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
	if (tree < 0 || fstat(tree, &status) < 0)
		return fail_errno(err, "cannot mount %s", share->text);
	/* What the host mounts there later has not been checked, so it stays out. */
	struct mount_attr plain = {.attr_set = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV |
					       (share->writable ? 0 : MOUNT_ATTR_RDONLY),
				   .propagation = MS_PRIVATE};
	if (set_attributes(tree, plain) < 0)
		return explain(share, err);
	bool mapped = open_mapping(mapping, &status, uid) == 0 &&
		      set_attributes(tree, (struct mount_attr){.attr_set = MOUNT_ATTR_IDMAP,
							       .userns_fd = mapping->fd}) == 0;
	if (!mapped && (share->writable || !is_public(&status)))
		return explain(share, err);
	fd_close(&share->fd);
	share->fd = fd_take(&tree);
	return 0;
}

int idmap_shares(struct shares *shares, uid_t uid, struct error *err)
{
	struct mapping mapping = {.fd = -1};
	int status = 0;
	for (size_t i = 0; i < shares->count && status == 0; i++)
		if (shares->items[i].fd >= 0)
			status = idmap_share(&shares->items[i], &mapping, uid, err);
	fd_close(&mapping.fd);
	return status;
}

int idmap_attach(int tree, const char *path)
{
	return (int)syscall(SYS_move_mount, tree, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
}

static int write_text(const char *path, const char *text)
{
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	return fd < 0 ? -1 : fd_write_all(fd, text, strlen(text));
}

int idmap_enter_own(const char *uid_map, const char *gid_map)
{
	if (unshare(CLONE_NEWUSER) < 0 || write_text("/proc/self/setgroups", "deny") < 0 ||
	    write_text("/proc/self/uid_map", uid_map) < 0)
		return -1;
	return write_text("/proc/self/gid_map", gid_map);
}
