#include "backends/box_files.h"
#include "backends/bubblewrap/arguments.h"
#include "backends/bubblewrap/identity.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/launch.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/limits/limits.h"
#include "backends/options.h"
#include "backends/record.h"
#include "backends/snapshots/snapshots.h"

static int check(const json_t *definition, struct error *err)
{
	if (image_check(definition, err) < 0)
		return -1;
	if (image_wanted(definition) && json_object_get(definition, "tools") != NULL)
		return fail(
			err, E_INVALID,
			"the host's tools need the host's system, so they cannot go with an image; "
			"install them in the image, or leave it out");
	return options_check(definition, (const struct backend_option[]){{0}}, err);
}

static int create(const struct box *box, struct error *err)
{
	struct cgroups cgroups;
	auto_image struct image image = {0};
	bool in_image = image_wanted(box->definition);
	if (snapshot_settle(box, err) < 0 ||
	    (in_image ? in_image_create(box, &image, err)
		      : identity_create(box->directory, box->settings, err)) < 0 ||
	    cgroups_open(box, limits_for_guest(box), &cgroups, err) < 0)
		return -1;
	cgroups_close(&cgroups);
	return sharing_check(box, in_image ? &image : NULL, err);
}

static int probe(const struct box *box, struct error *err)
{
	return create(box, err) < 0 ? -1 : launch_trial(box, err);
}

static int stop(const struct box *box, struct error *err)
{
	return record_stop(box, err) < 0 ? -1 : cgroups_remove(box, err);
}

static int destroy(const struct box *box, struct error *err)
{
	identity_release(box->directory);
	return root_destroy(box, err);
}

const struct backend bubblewrap_backend = {
	.name = "bubblewrap",
	.capabilities = (const char *const[]){"image", "mounts", "tools", "memory_limit",
					      "cpu_limit", "pids_limit", "disk_limit", "oom_reason",
					      "rootless", "snapshots", NULL},
	.interior = &bubblewrap_interior,
	.keeps_files_here = true,
	.check = check,
	.probe = probe,
	.create = create,
	.start = launch_guest,
	.connect = box_connect,
	.tighten = cgroups_tighten,
	.stop = stop,
	.destroy = destroy,
	.save = snapshot_save,
	.stage = snapshot_stage,
	.commit = snapshot_commit,
	.discard = snapshot_discard,
};
