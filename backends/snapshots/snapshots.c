/* A snapshot's directory holds FILES, with a copy of each part. Its owners are those of the box
 * that it was taken from, and the owner of FILES is the first of them.
 *
 * A box's copy moves through BOX_NEXT by renames: PARTIAL while it is written, STAGED once it is on
 * disk, and ADOPTED once there is no way back. Then each part changes places with the box's. */
#include "backends/snapshots/snapshots.h"

#include "backends/box_files.h"
#include "backends/bubblewrap/identity.h"
#include "backends/bubblewrap/layout.h"
#include "backends/limits/disk.h"
#include "backends/mounts/path.h"
#include "backends/mounts/uids.h"
#include "backends/options.h"
#include "backends/snapshots/copy.h"
#include "backends/tree.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILES "files"
#define PARTIAL BOX_NEXT "/partial"
#define STAGED BOX_NEXT "/staged"
#define ADOPTED BOX_NEXT "/adopted"
/* In a box's copy: a symlink that holds the id of the image under its files. */
#define IMAGE "image"
#define PARTS_MAX 3

struct layout {
	const char *parts[PARTS_MAX + 1];
	const char *token; /* see uids.h. NULL where a box has no ids of its own */
	uint32_t id_count;
};

static const struct layout *layout_of(const struct box *box)
{
	static const struct layout on_host = {{BOX_WORKSPACE, BOX_HOME, BOX_TMP}, BOX_WORKSPACE, 1};
	static const struct layout in_image = {
		{BOX_WORKSPACE, BOX_UPPER, BOX_TMP}, BOX_IDS, UIDS_IN_RANGE};
	static const struct layout unconfined = {{BOX_WORKSPACE}, NULL, UINT32_MAX};
	if (strcmp(option_or(box->definition, "isolation", ""), "none") == 0)
		return &unconfined;
	return image_wanted(box->definition) ? &in_image : &on_host;
}

/* 0 if it is missing. */
static uid_t owner_of(const struct box *box, const char *name)
{
	if (name == NULL)
		return 0;
	auto_free char *path = box_path_of(box, name);
	struct stat status;
	return lstat(path, &status) == 0 ? status.st_uid : 0;
}

/* From a box, or from a snapshot's FILES, to the directory `name` in `to`. */
static int copy_parts(struct copy copy, const struct box *from, bool from_snapshot,
		      const struct box *to, const char *name, struct error *err)
{
	const struct layout *layout = layout_of(from);
	char *trees[PARTS_MAX + 1] = {0};
	for (size_t i = 0; layout->parts[i] != NULL; i++)
		trees[i] = from_snapshot ? mem_printf("%s/" FILES "/%s", from->directory,
						      basename(layout->parts[i]))
					 : box_path_of(from, layout->parts[i]);
	auto_free char *target = box_path_of(to, name);
	copy.trees = (const char *const *)trees;
	copy.target = target;
	copy.ids.count = geteuid() == 0 ? layout->id_count : 0;
	int result = copy_trees(&copy, err);
	for (size_t i = 0; trees[i] != NULL; i++)
		free(trees[i]);
	return result;
}

int snapshot_save(const struct box *box, const struct box *snapshot, struct error *err)
{
	uid_t first = owner_of(box, layout_of(box)->token);
	struct copy copy = {.box = box, .ids = {first, first}, .bytes_max = 2 * disk_bytes(box)};
	char image[IMAGE_ID_SIZE];
	if (copy_parts(copy, box, false, snapshot, FILES, err) < 0 ||
	    (image_id_of(box, image) && image_use(snapshot, image, err) < 0))
		return -1;
	auto_free char *files = box_path_of(snapshot, FILES);
	if (geteuid() == 0 && chown(files, first, first) < 0)
		return fail_errno(err, "cannot give %s to uid %u", files, first);
	if (box_entry_sync(snapshot, FILES, err) < 0 || box_entry_sync(snapshot, ".", err) < 0)
		return -1;
	return box_entry_sync(snapshot, "..", err);
}

static int claim_ids(const struct box *box, uid_t *first, struct error *err)
{
	struct id_range ids;
	const char *token = layout_of(box)->token;
	if (token != NULL && owner_of(box, token) == 0 &&
	    (image_wanted(box->definition)
		     ? root_create(box, &ids, err)
		     : identity_create(box->directory, box->settings, err)) < 0)
		return -1;
	*first = owner_of(box, token);
	return 0;
}

/* `place` is the box, or its next disk. */
static int fill(const struct box *box, const struct box *place, const struct box *snapshot,
		uid_t first, struct error *err)
{
	struct copy copy = {.box = box, .ids = {owner_of(snapshot, FILES), first}};
	if (copy_parts(copy, snapshot, true, place, PARTIAL, err) < 0)
		return -1;
	char image[IMAGE_ID_SIZE];
	auto_free char *note = box_path_of(place, PARTIAL "/" IMAGE);
	if (image_id_of(snapshot, image) && symlink(image, note) < 0)
		return fail_errno(err, "cannot create %s", note);
	return disk_check_room(place, err) < 0 ? -1 : box_entry_sync(place, PARTIAL, err);
}

static int stage_beside(const struct box *box, const struct box *snapshot, uid_t first,
			struct error *err)
{
	if (fill(box, box, snapshot, first, err) < 0 ||
	    box_entry_move(box, PARTIAL, STAGED, err) < 0 ||
	    box_entry_sync(box, BOX_NEXT, err) < 0 || box_entry_sync(box, ".", err) < 0)
		return -1;
	return box_entry_sync(box, "..", err);
}

static int make_token(const struct box *box, uid_t first, struct error *err)
{
	if (layout_of(box)->token == NULL)
		return 0;
	auto_free char *token = box_path_of(box, layout_of(box)->token);
	if (directory_create(token, 0700) < 0 || chown(token, first, first) < 0)
		return fail_errno(err, "cannot give %s to uid %u", token, first);
	return 0;
}

/* The box's disk may be full. Changing disks is then the step with no way back. */
static int stage_on_next_disk(const struct box *box, const struct box *snapshot, uid_t first,
			      struct error *err)
{
	auto_free char *directory = disk_next_directory(box);
	struct box next = {.settings = box->settings,
			   .name = box->name,
			   .directory = directory,
			   .definition = box->definition};
	if (disk_attach(&next, err) < 0 || make_token(&next, first, err) < 0)
		return -1;
	if (fill(box, &next, snapshot, first, err) < 0 ||
	    box_entry_move(&next, PARTIAL, ADOPTED, err) < 0)
		return -1;
	return disk_stage_next(box, err);
}

int snapshot_stage(const struct box *box, const struct box *snapshot, struct error *err)
{
	if (layout_of(box) != layout_of(snapshot))
		return fail(err, E_INVALID,
			    "a snapshot and a sandbox must both have an image, or neither");
	if (!box_entry_exists(snapshot, FILES))
		return fail(err, E_UNAVAILABLE,
			    "the snapshot's files are missing from %s; restore them, or delete it",
			    snapshot->directory);
	bool had_disk = disk_exists(box);
	uid_t first;
	if (disk_attach(box, err) < 0 || snapshot_settle(box, err) < 0 ||
	    claim_ids(box, &first, err) < 0)
		return -1;
	if ((had_disk ? stage_on_next_disk : stage_beside)(box, snapshot, first, err) == 0)
		return 0;
	if (err->code == E_NO_SPACE && disk_bytes(box) > 0)
		error_wrap(err,
			   "the snapshot does not fit in limits.disk_mb, or on the host's disk");
	struct error ignored;
	snapshot_settle(box, &ignored);
	return -1;
}

static int adopt_part(const struct box *box, const char *part, struct error *err)
{
	auto_free char *fresh = mem_printf(ADOPTED "/%s", basename(part));
	auto_free char *old = mem_printf("%s.old", fresh);
	auto_free char *path = box_path_of(box, part);
	auto_free char *parent = path_parent(path);
	if (box_entry_exists(box, fresh)) {
		/* Only a directory that is writable can move to another. */
		chmod(path, 0700);
		if (box_entry_move(box, part, old, err) < 0 ||
		    box_entry_move(box, fresh, part, err) < 0)
			return -1;
	}
	return directory_sync(parent, err);
}

static int adopt(const struct box *box, struct error *err)
{
	if (!box_entry_exists(box, ADOPTED))
		return 0;
	char image[IMAGE_ID_SIZE] = {0};
	auto_free char *note = box_path_of(box, ADOPTED "/" IMAGE);
	if (box_entry_sync(box, BOX_NEXT, err) < 0 ||
	    (readlink(note, image, sizeof image - 1) > 0 && image_use(box, image, err) < 0))
		return -1;
	for (const char *const *part = layout_of(box)->parts; *part != NULL; part++)
		if (adopt_part(box, *part, err) < 0)
			return -1;
	return 0;
}

int snapshot_commit(const struct box *box, struct error *err)
{
	if (disk_switch_to_next(box, err) < 0 || box_entry_move(box, STAGED, ADOPTED, err) < 0 ||
	    adopt(box, err) < 0)
		return -1;
	/* Whatever this leaves of the old files goes at the next boot. */
	struct error ignored;
	box_entry_remove(box, BOX_NEXT, &ignored);
	return 0;
}

int snapshot_settle(const struct box *box, struct error *err)
{
	if (disk_discard_next(box, err) < 0)
		return -1;
	if (!box_entry_exists(box, BOX_NEXT))
		return 0;
	/* Half of a staged copy must not pass for one. */
	if (adopt(box, err) < 0 || box_entry_move(box, STAGED, PARTIAL, err) < 0)
		return -1;
	return box_entry_remove(box, BOX_NEXT, err);
}

int snapshot_discard(const struct box *snapshot, struct error *err)
{
	return image_wanted(snapshot->definition) ? image_release(snapshot, err) : 0;
}
