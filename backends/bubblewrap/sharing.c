#include "backends/bubblewrap/sharing.h"

#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/layout.h"
#include "backends/mounts/idmap.h"
#include "backends/mounts/mounts.h"
#include "backends/mounts/path.h"
#include "backends/mounts/toolchains.h"
#include "base/fd.h"
#include "base/id.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_directory(const struct share *share)
{
	return share->kind == SHARE_DIRECTORY || share->kind == SHARE_EMPTY;
}

/* Nothing is created in the host's directories, so a place there must exist. */
static int check_mount_point(const struct shares *shares, size_t index, bool on_host,
			     struct error *err)
{
	const struct share *share = &shares->items[index];
	const struct share *outer = shares_find(shares, index, share->target);
	if (outer == NULL && !(on_host && path_is_system(share->target)))
		return 0;
	auto_fd int fd = outer != NULL
				 ? path_pin(outer->fd, path_below(share->target, outer->target))
				 : path_pin(AT_FDCWD, share->target);
	struct stat status;
	if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode) == is_directory(share))
		return 0;
	return fail(err, E_INVALID,
		    "the target %s lies in the host's %s, which has no such directory (a symbolic "
		    "link does not count); create it there, or choose another target",
		    share->target, outer != NULL ? outer->text : "system");
}

/* Bubblewrap makes the way to a target, and would follow a symlink that the sandbox left there. So
 * what is in the way is renamed. `rest` is the way from `parent`. */
static int clear_way(int parent, const char *rest, const struct share *share)
{
	size_t length = strcspn(rest, "/");
	auto_free char *name = mem_printf("%.*s", (int)length, rest);
	bool last = rest[length] == '\0';
	struct stat status;
	if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return errno == ENOENT ? 0 : -1;
	if (!last && S_ISDIR(status.st_mode)) {
		if ((status.st_mode & S_IRWXU) != S_IRWXU)
			fchmodat(parent, name, (status.st_mode & ACCESSPERMS) | S_IRWXU, 0);
		auto_fd int next = path_pin(parent, name);
		return next < 0 ? -1 : clear_way(next, rest + length + 1, share);
	}
	if (last && share->kind == SHARE_LINK && S_ISLNK(status.st_mode))
		return unlinkat(parent, name, 0);
	if (last && share->kind != SHARE_LINK &&
	    (is_directory(share) ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)))
		return 0;
	char suffix[ID_SIZE];
	id_random(suffix, ".moved-", 6);
	auto_free char *aside = mem_printf("%.200s%s", name, suffix);
	return renameat(parent, name, parent, aside);
}

/* The directory of the box's that holds `target`, or NULL. */
static const struct storage *storage_of(const struct storage *storage, const char *target)
{
	while (storage->name != NULL && path_below(target, storage->inside) == NULL)
		storage++;
	return storage->name != NULL ? storage : NULL;
}

static int make_room(const struct identity *identity, const struct share *share, struct error *err)
{
	const struct storage *storage =
		storage_of(identity->root != NULL ? image_storage : box_storage, share->target);
	const char *below = storage != NULL ? path_below(share->target, storage->inside) : "";
	int status = 0;
	if (*below != '\0') {
		auto_free char *way = mem_printf("%s/%s", storage->name, below);
		auto_fd int box = open(identity->directory, O_PATH | O_CLOEXEC);
		status = box < 0 ? -1 : clear_way(box, way, share);
	} else if (identity->root != NULL) {
		status = clear_way(identity->root->fd, share->target + 1, share);
	}
	return status < 0 ? fail_errno(err, "cannot make room for %s", share->target) : 0;
}

/* /var/tmp is a link to /tmp. */
static void redirect_var_tmp(struct share *share)
{
	if (path_below(share->target, "/var/tmp") != NULL)
		memmove(share->target, share->target + strlen("/var"),
			strlen(share->target) - strlen("/var") + 1);
}

static int arrange(const struct identity *identity, bool on_host, struct shares *shares,
		   struct error *err)
{
	for (size_t i = 0; on_host && i < shares->count; i++)
		redirect_var_tmp(&shares->items[i]);
	shares_sort(shares);
	for (size_t i = 0; i < shares->count; i++)
		if (check_mount_point(shares, i, on_host, err) < 0)
			return -1;
	return identity->separate ? idmap_shares(shares, identity->uid, err) : 0;
}

/* What the image itself has in the way, such as a link from /lib, is too vital to move aside. */
static int check_place_in(const struct image *image, const char *target, struct error *err)
{
	auto_fd int root = open(image->root, O_PATH | O_CLOEXEC);
	auto_fd int fd = path_pin(root, target + 1);
	struct stat status;
	if (fd < 0 ? errno == ENOENT : fstat(fd, &status) == 0 && S_ISDIR(status.st_mode))
		return 0;
	return fail(
		err, E_INVALID,
		"the image has a symbolic link or a file at the target %s, or on the way to it; "
		"name the real path, or choose another target",
		target);
}

int sharing_check(const struct box *box, const struct image *image, struct error *err)
{
	auto_shares struct shares shares = {0};
	if (mounts_open(box, image != NULL ? &image_interior : &bubblewrap_interior, &shares, err) <
	    0)
		return -1;
	if (shares.count == 0)
		return 0;
	struct identity identity;
	if (identity_load(&identity, box->directory, box->settings->guest_path, err) < 0 ||
	    arrange(&identity, image == NULL, &shares, err) < 0)
		return -1;
	for (size_t i = 0; image != NULL && i < shares.count; i++) {
		const char *target = shares.items[i].target;
		if (shares_find(&shares, i, target) == NULL &&
		    storage_of(image_storage, target) == NULL &&
		    check_place_in(image, target, err) < 0)
			return -1;
	}
	return 0;
}

int sharing_open(const struct box *box, const struct identity *identity, struct shares *shares,
		 struct error *err)
{
	bool on_host = identity->root == NULL;
	if (mounts_open(box, on_host ? &bubblewrap_interior : &image_interior, shares, err) < 0 ||
	    (on_host ? toolchains_open(box, &bubblewrap_interior, shares, err)
		     : in_image_add_settings(box, identity->root, shares, err)) < 0 ||
	    arrange(identity, on_host, shares, err) < 0)
		return -1;
	for (const struct share *place = image_places; !on_host && place->target != NULL; place++)
		if (make_room(identity, place, err) < 0)
			return -1;
	for (size_t i = 0; i < shares->count; i++)
		if (shares_find(shares, i, shares->items[i].target) == NULL &&
		    make_room(identity, &shares->items[i], err) < 0)
			return -1;
	return 0;
}
