#include "backends/qemu/snapshot.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/qemu/files.h"
#include "backends/qemu/launch.h"
#include "backends/qemu/layers.h"
#include "backends/qemu/layout.h"
#include "backends/qemu/live_disk.h"
#include "backends/qemu/machine.h"
#include "backends/qemu/memory.h"

#include <string.h>
#include <unistd.h>

#define LINKING VM_FILES VM_PARTIAL

/* Under another name first, so that no part of a copy is ever taken for all of it. */
static int drop_copy(const struct box *box, const char *name, struct error *err)
{
	if (box_entry_remove(box, LINKING, err) < 0 ||
	    (box_entry_exists(box, name) && box_publish(box, name, LINKING, 0700, err) < 0))
		return -1;
	return box_entry_remove(box, LINKING, err);
}

static int link_file(const struct box *from, const char *file, const struct box *to,
		     struct error *err)
{
	auto_free char *source = box_path_of(from, file);
	auto_free char *target = mem_printf("%s/" LINKING "%s", to->directory, strchr(file, '/'));
	return link(source, target) < 0 ? fail_errno(err, "cannot link %s to %s", target, source)
					: 0;
}

static int link_files(const struct box *from, const struct box *to, const char *name,
		      struct error *err)
{
	static const char *const fixed[] = {VM_FILES "/" VM_KERNEL, VM_FILES "/" VM_MODULES,
					    VM_FILES "/" VM_BASE_DISK, VM_FILES "/" VM_ENVIRONMENT};
	auto_layers struct layers layers = {0};
	if (drop_copy(to, name, err) < 0 || layers_list(from, &layers, err) < 0 ||
	    box_make_directory(to, LINKING, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(fixed); i++)
		if (link_file(from, fixed[i], to, err) < 0)
			return -1;
	for (size_t i = 0; i < layers.count; i++)
		if (layers.items[i].is_sealed && link_file(from, layers.items[i].file, to, err) < 0)
			return -1;
	return box_publish(to, LINKING, name, 0711, err);
}

static int finish_commit(const struct box *box, struct error *err)
{
	if (!box_entry_exists(box, VM_COMMITTED))
		return 0;
	if (box_entry_remove(box, VM_FILES, err) < 0)
		return -1;
	return box_publish(box, VM_COMMITTED, VM_FILES, 0711, err);
}

static int seal(const struct box *box, struct error *err)
{
	auto_monitor struct monitor monitor = MONITOR_CLOSED;
	if (vm_keep_running(box, &monitor, err) == 0)
		return live_disk_seal(box, &monitor, err);
	auto_layers struct layers layers = {0};
	if (err->code != E_NOT_FOUND || vm_kill(box, err) < 0 || layers_list(box, &layers, err) < 0)
		return -1;
	return layers_seal(box, &layers, layers.count, err);
}

int vm_save(const struct box *box, const struct box *snapshot, struct error *err)
{
	if (finish_commit(box, err) < 0 || seal(box, err) < 0)
		return -1;
	return link_files(box, snapshot, VM_FILES, err);
}

int vm_stage(const struct box *box, const struct box *snapshot, struct error *err)
{
	int64_t least_mb = machine_of(snapshot->definition).disk_mb;
	if (machine_of(box->definition).disk_mb < least_mb)
		return fail(err, E_INVALID,
			    "a virtual machine's disk cannot shrink: limits.disk_mb must be at "
			    "least the snapshot's, %lld",
			    (long long)least_mb);
	return link_files(snapshot, box, VM_STAGED, err);
}

int vm_commit(const struct box *box, struct error *err)
{
	if (finish_commit(box, err) < 0)
		return -1;
	if (!box_entry_exists(box, VM_STAGED))
		return 0;
	if (vm_discard_memory(box, err) < 0 ||
	    box_publish(box, VM_STAGED, VM_COMMITTED, 0711, err) < 0)
		return -1;
	return finish_commit(box, err);
}

/* A snapshot has nothing outside its directory. */
int vm_discard_snapshot(const struct box *snapshot, struct error *err)
{
	return 0;
}

int vm_settle_files(const struct box *box, struct error *err)
{
	if (finish_commit(box, err) < 0 || drop_copy(box, VM_STAGED, err) < 0)
		return -1;
	return box_make_directory(box, VM_FILES, err);
}
