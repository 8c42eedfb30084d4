#include "backends/images/root.h"

#include "backends/box_files.h"
#include "backends/mounts/idmap.h"
#include "backends/mounts/uids.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* In the box's directory. */
#define LOWER BOX_OVERLAY "/lower"
#define WORK BOX_OVERLAY "/work"
#define LAYERS "lowerdir=" LOWER ",upperdir=" BOX_UPPER ",workdir=" WORK ",index=off,metacopy=off"
#define STACK_BYTES (256 * KIB)

/* Shared with the helper process that mounts. */
struct mounting {
	const char *box_directory;
	const char *image;
	int mapped_image; /* under root */
	const char *uid_map, *gid_map;
	struct root root;
	const char *failed_step;
	int number;
};

static bool is_rootless(void)
{
	return geteuid() != 0;
}

static int load_ids(const struct box *box, struct id_range *ids, struct error *err)
{
	*ids = (struct id_range){geteuid(), getegid(), 1};
	if (is_rootless())
		return 0;
	auto_free char *token = box_path_of(box, BOX_IDS);
	struct stat status;
	if (stat(token, &status) < 0)
		return fail_errno(err, "cannot find %s", token);
	if (status.st_uid == 0 && uids_claim_range(token, box->settings, &status.st_uid, err) < 0)
		return -1;
	*ids = (struct id_range){status.st_uid, status.st_uid, UIDS_IN_RANGE};
	return 0;
}

int root_create(const struct box *box, struct id_range *ids, struct error *err)
{
	static const char *const directories[] = {BOX_OVERLAY, BOX_IDS, LOWER,
						  BOX_UPPER,   WORK,    BOX_ROOT};
	auto_fd int fd = open(box->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (size_t i = 0; i < COUNT(directories); i++)
		if (mkdirat(fd, directories[i], 0700) < 0 && errno != EEXIST)
			return fail_errno(err, "cannot create %s/%s", box->directory,
					  directories[i]);
	if (load_ids(box, ids, err) < 0)
		return -1;
	if (fchownat(fd, BOX_UPPER, ids->uid, ids->gid, 0) < 0 ||
	    fchmodat(fd, BOX_UPPER, 0755, 0) < 0 || (!is_rootless() && fchmod(fd, 0711) < 0))
		return fail_errno(err, "cannot give %s to uid %u", box->directory, ids->uid);
	return 0;
}

static int enter_user_namespace(struct mounting *mounting)
{
	if (idmap_enter_own(mounting->uid_map, mounting->gid_map) < 0)
		return -1;
	return mounting->root.user_namespace = open("/proc/self/ns/user", O_RDONLY | O_CLOEXEC);
}

/* Returns NULL, or the step that failed. */
static const char *mount_root(struct mounting *mounting)
{
	bool rootless = is_rootless();
	if (rootless && enter_user_namespace(mounting) < 0)
		return "create a user namespace";
	if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0)
		return "create a mount namespace";
	if (chdir(mounting->box_directory) < 0 ||
	    (rootless ? mount(mounting->image, LOWER, NULL, MS_BIND, NULL)
		      : idmap_attach(mounting->mapped_image, LOWER)) < 0)
		return "mount the image";
	if (mount("overlay", BOX_ROOT, "overlay", MS_NOSUID | MS_NODEV,
		  rootless ? LAYERS ",userxattr" : LAYERS ",redirect_dir=on") < 0 ||
	    umount2(LOWER, MNT_DETACH) < 0)
		return "mount an overlay on the image";
	if (!rootless && mount(".", UIDS_REACHABLE, NULL, MS_BIND | MS_REC, NULL) < 0)
		return "mount the sandbox's directory";
	mounting->root.fd = open(BOX_ROOT, O_PATH | O_CLOEXEC);
	mounting->root.mount_namespace = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
	return mounting->root.fd < 0 || mounting->root.mount_namespace < 0 ? "open the root" : NULL;
}

static int helper_main(void *context)
{
	struct mounting *mounting = context;
	mounting->failed_step = mount_root(mounting);
	mounting->number = errno;
	return 0;
}

/* A thread cannot enter a user namespace, so a process does. What it opens is ours too. */
static int run_helper(struct mounting *mounting)
{
	struct mounting *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (shared == MAP_FAILED)
		return -1;
	*shared = *mounting;
	auto_free char *stack = mem_alloc(STACK_BYTES);
	pid_t pid = clone(helper_main, stack + STACK_BYTES, CLONE_FILES | SIGCHLD, shared);
	if (pid < 0)
		shared->number = errno;
	while (pid > 0 && waitpid(pid, NULL, 0) < 0 && errno == EINTR)
		continue;
	*mounting = *shared;
	munmap(shared, sizeof *shared);
	errno = mounting->number;
	return mounting->failed_step == NULL ? 0 : -1;
}

static int explain(const char *step, struct error *err)
{
	return fail(
		err, E_UNAVAILABLE,
		"cannot %s: %s. An image needs %s, and a state directory on a local file system "
		"such as ext4, XFS or Btrfs; see docs/backends/images.md",
		step, strerror(errno),
		is_rootless() ? "Linux 5.11, the right to create user namespaces"
			      : "Linux 5.19, the right to mount");
}

static int map_image(const struct image *image, const char *map, struct root *root)
{
	mkdir(UIDS_REACHABLE, 0700);
	root->user_namespace = idmap_namespace(map, map);
	return root->user_namespace < 0 ? -1 : idmap_directory(image->root, root->user_namespace);
}

int root_open(const struct box *box, const struct image *image, struct root *root,
	      struct error *err)
{
	*root = (struct root){.fd = -1, .mount_namespace = -1, .user_namespace = -1};
	root->box_path = mem_strdup(is_rootless() ? box->directory : UIDS_REACHABLE);
	root->path = mem_printf("%s/" BOX_ROOT, root->box_path);
	if (load_ids(box, &root->ids, err) < 0)
		return -1;
	auto_free char *uid_map = mem_printf("0 %u %u\n", root->ids.uid, root->ids.count);
	auto_free char *gid_map = mem_printf("0 %u %u\n", root->ids.gid, root->ids.count);
	auto_fd int mapped_image = is_rootless() ? -1 : map_image(image, uid_map, root);
	if (!is_rootless() && mapped_image < 0)
		return explain("give the image to the sandbox's uids", err);
	struct mounting mounting = {.box_directory = box->directory,
				    .image = image->root,
				    .mapped_image = mapped_image,
				    .uid_map = uid_map,
				    .gid_map = gid_map,
				    .root = *root,
				    .failed_step = "run a process that mounts the image",
				    .number = EINTR};
	int status = run_helper(&mounting);
	*root = mounting.root;
	return status < 0 ? explain(mounting.failed_step, err) : 0;
}

int root_enter(const struct root *root)
{
	if (root->ids.count == 1 && setns(root->user_namespace, CLONE_NEWUSER) < 0)
		return -1;
	return setns(root->mount_namespace, CLONE_NEWNS);
}

void root_close(struct root *root)
{
	if (root->path == NULL)
		return;
	fd_close(&root->fd);
	fd_close(&root->mount_namespace);
	fd_close(&root->user_namespace);
	free(root->box_path);
	free(root->path);
	*root = (struct root){0};
}

int root_destroy(const struct box *box, struct error *err)
{
	auto_free char *token = box_path_of(box, BOX_IDS);
	uids_release(token);
	return image_release(box, err);
}
