#include "backends/qemu/layers.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/qemu/base_disk.h"
#include "backends/qemu/layout.h"
#include "backends/qemu/machine.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/log.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".qcow2"
#define NEW_LAYER "layer" VM_PARTIAL

static int run_qemu_img(const char *const *argv, struct error *err)
{
	return tool_run(&(struct tool){.argv = argv, .package = "qemu-utils"}, err);
}

int layers_check_tools(struct error *err)
{
	return run_qemu_img(ARGV("qemu-img", "--version"), err);
}

static struct layer layer_numbered(unsigned number)
{
	struct layer layer = {.number = number};
	snprintf(layer.file, sizeof layer.file, VM_FILES "/%u" SUFFIX, number);
	snprintf(layer.node, sizeof layer.node, "layer%u", number);
	return layer;
}

static int by_number(const void *one, const void *other)
{
	unsigned first = ((const struct layer *)one)->number;
	unsigned second = ((const struct layer *)other)->number;
	return (first > second) - (first < second);
}

static int add_entry(DIR *files, const char *name, struct layers *layers)
{
	char *suffix;
	struct layer layer = layer_numbered((unsigned)strtoul(name, &suffix, 10));
	struct stat status;
	if (strcmp(suffix, SUFFIX) != 0)
		return 0;
	if (fstatat(dirfd(files), name, &status, 0) < 0)
		return -1;
	layer.bytes = (uint64_t)status.st_size;
	layer.is_sealed = status.st_uid == geteuid() && (status.st_mode & S_IWUSR) == 0;
	layers->items = mem_resize(layers->items, (layers->count + 1) * sizeof layer);
	layers->items[layers->count++] = layer;
	return 0;
}

int layers_list(const struct box *box, struct layers *layers, struct error *err)
{
	layers_free(layers);
	auto_free char *path = box_path_of(box, VM_FILES);
	DIR *files = opendir(path);
	if (files == NULL)
		return fail_errno(err, "cannot read %s", path);
	int status = 0;
	for (struct dirent *entry; status == 0 && (entry = readdir(files)) != NULL;)
		if (add_entry(files, entry->d_name, layers) < 0)
			status = fail_errno(err, "cannot examine %s/%s", path, entry->d_name);
	closedir(files);
	if (layers->count > 1)
		qsort(layers->items, layers->count, sizeof *layers->items, by_number);
	return status;
}

int layers_add(const struct box *box, uid_t owner, struct layers *layers, struct error *err)
{
	struct base_disk base;
	if (base_disk_measure(box, &base, err) < 0)
		return -1;
	uint64_t room = (uint64_t)machine_of(box->definition).disk_mb * MIB;
	if (room < base.free_bytes)
		return fail(err, E_INVALID, "limits.disk_mb must be at least %ju with this image",
			    (uintmax_t)(base.free_bytes / MIB + 1));
	auto_free char *partial = box_path_of(box, NEW_LAYER);
	unlink(partial);
	if (run_qemu_img(ARGV("qemu-img", "create", "-q", "-f", "qcow2", partial,
			      LOG_NUMBER(base.bytes - base.free_bytes + room)),
			 err) < 0)
		return -1;
	if (chown(partial, owner, (gid_t)-1) < 0)
		return fail_errno(err, "cannot give the sandbox's disk to uid %u", owner);
	unsigned last = layers->count == 0 ? 0 : layers->items[layers->count - 1].number;
	if (box_publish(box, NEW_LAYER, layer_numbered(last + 1).file, 0600, err) < 0)
		return -1;
	return layers_list(box, layers, err);
}

int layers_prepare(const struct box *box, uid_t owner, struct layers *layers, struct error *err)
{
	if (layers_list(box, layers, err) < 0)
		return -1;
	if (layers->count == 0 || layers->items[layers->count - 1].is_sealed)
		return layers_add(box, owner, layers, err);
	return 0;
}

int layers_seal(const struct box *box, const struct layers *layers, size_t count, struct error *err)
{
	for (size_t i = 0; i < count; i++) {
		if (layers->items[i].is_sealed)
			continue;
		auto_free char *path = box_path_of(box, layers->items[i].file);
		auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
		/* In this order, a QEMU can read it at every step, and a sealed one is on disk. */
		if (fd < 0 || fsync(fd) < 0 || fchmod(fd, 0644) < 0 ||
		    fchown(fd, geteuid(), (gid_t)-1) < 0 || fchmod(fd, 0444) < 0 || fsync(fd) < 0)
			return fail_errno(err, "cannot seal %s", path);
	}
	return 0;
}

/* With locks on a shared file, one QEMU could shut the others out. */
static void describe(struct buf *option, size_t depth, const char *format, const char *node,
		     const char *directory, const char *file)
{
	auto_buf struct buf nesting = {0};
	for (size_t i = 0; i < depth; i++)
		buf_append_text(&nesting, "backing.");
	const char *at = buf_text(&nesting);
	buf_printf(option, ",%sdriver=%s,%snode-name=%s,%sfile.driver=file", at, format, at, node,
		   at);
	buf_printf(option, ",%sfile.locking=%s,%sfile.filename=%s/%s", at,
		   depth == 0 ? "auto" : "off", at, directory, file);
}

char *layers_describe(const struct layers *layers, const char *directory)
{
	auto_buf struct buf option = {0};
	buf_append_text(&option, "if=none,id=" LAYERS_DRIVE ",discard=unmap,auto-read-only=off");
	for (size_t depth = 0; depth < layers->count; depth++) {
		const struct layer *layer = &layers->items[layers->count - 1 - depth];
		describe(&option, depth, "qcow2", layer->node, directory, layer->file);
	}
	describe(&option, layers->count, "raw", LAYERS_BASE_NODE, directory,
		 VM_FILES "/" VM_BASE_DISK);
	return mem_strdup(buf_text(&option));
}

void layers_free(struct layers *layers)
{
	free(layers->items);
	*layers = (struct layers){0};
}
