#include "backends/qemu/disk.h"

#include "backends/box_files.h"
#include "backends/qemu/base_disk.h"
#include "backends/qemu/files.h"
#include "backends/qemu/layout.h"
#include "backends/tool.h"
#include "base/log.h"

#include <unistd.h>

static int run_qemu_img(const char *const *argv, struct error *err)
{
	return tool_run(&(struct tool){.argv = argv, .package = "qemu-utils"}, err);
}

int vm_disk_check_tools(struct error *err)
{
	return run_qemu_img(ARGV("qemu-img", "--version"), err) < 0 ? -1
								    : base_disk_check_tools(err);
}

int vm_disk_create(const struct box *box, const struct machine *machine, struct error *err)
{
	if (box_has(box, VM_DISK))
		return 0;
	auto_image struct image image = {0};
	struct base_disk base;
	if (image_prepare(box, &image, err) < 0 || base_disk_provide(box, &image, &base, err) < 0)
		return -1;
	uint64_t room = (uint64_t)machine->disk_mb * MIB;
	if (room < base.free_bytes)
		return fail(err, E_INVALID, "limits.disk_mb must be at least %ju with this image",
			    (uintmax_t)(base.free_bytes / MIB + 1));
	auto_free char *partial = box_path_of(box, VM_DISK ".partial");
	auto_free char *path = box_path_of(box, VM_DISK);
	unlink(partial);
	if (run_qemu_img(ARGV("qemu-img", "create", "-q", "-f", "qcow2", "-F", "raw", "-b",
			      VM_BASE_DISK, partial,
			      LOG_NUMBER(base.bytes - base.free_bytes + room)),
			 err) < 0)
		return -1;
	return file_publish(partial, path, 0600, err);
}
