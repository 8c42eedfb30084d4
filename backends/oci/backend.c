/* A box is laid out as bubblewrap's is with an image. Only the program that confines it differs. */
#include "backends/box_files.h"
#include "backends/bubblewrap/in_image.h"
#include "backends/bubblewrap/sharing.h"
#include "backends/oci/launch.h"
#include "backends/oci/memory.h"
#include "backends/snapshots/snapshots.h"

#include <unistd.h>

static int check(const json_t *definition, struct error *err)
{
	if (image_check(definition, err) < 0)
		return -1;
	if (!image_wanted(definition))
		return fail(err, E_INVALID,
			    "the oci backend needs an image other than host, such as tar:PATH; the "
			    "bubblewrap backend runs on the host's system");
	if (json_object_get(definition, "tools") != NULL)
		return fail(
			err, E_INVALID,
			"the oci backend cannot share the host's tools; install them in the image");
	/* Only root can hand the runtime the very directory that was checked. */
	if (geteuid() != 0 && json_array_size(json_object_get(definition, "mounts")) > 0)
		return fail(
			err, E_INVALID,
			"the oci backend has mounts only when the server runs as root; use --copy, "
			"or the bubblewrap backend");
	return runtime_check(definition, err);
}

static int create(const struct box *box, struct error *err)
{
	struct runtime runtime;
	struct cgroups cgroups;
	if (snapshot_settle(box, err) < 0 || runtime_find(box->definition, &runtime, err) < 0 ||
	    cgroups_open(box, launch_limits(box, &runtime), &cgroups, err) < 0)
		return -1;
	cgroups_close(&cgroups);
	auto_image struct image image = {0};
	return in_image_create(box, &image, err) < 0 ? -1 : sharing_check(box, &image, err);
}

/* Under gVisor, the kernel's victim is the sandbox itself. */
static int connect_guest(const struct box *box, struct error *err)
{
	int fd = box_connect(box, err);
	if (fd < 0 && err->code == E_NOT_FOUND && cgroups_ran_out_of_memory(box))
		return error_wrap(err, "it exceeded limits.memory_mb");
	return fd;
}

static int stop(const struct box *box, struct error *err)
{
	return launch_undo(box, err) < 0 ? -1 : memory_discard(box, err);
}

const struct backend oci_backend = {
	.name = "oci",
	.capabilities =
		(const char *const[]){"image", "mounts", "memory_limit", "cpu_limit", "pids_limit",
				      "disk_limit", "oom_reason", "rootless", "snapshots", NULL},
	.interior = &image_interior,
	.keeps_files_here = true,
	.check = check,
	.probe = runtime_probe,
	.create = create,
	.start = launch_runtime,
	.connect = connect_guest,
	.tighten = cgroups_tighten,
	.stop = stop,
	.destroy = root_destroy,
	.saves_memory = memory_can_be_saved,
	.hibernate = memory_save,
	.wake = memory_restore,
	.save = snapshot_save,
	.stage = snapshot_stage,
	.commit = snapshot_commit,
	.discard = snapshot_discard,
};
