#include "backends/qemu/initramfs.h"

#include "backends/box_files.h"
#include "backends/durable.h"
#include "backends/qemu/cpio.h"
#include "backends/qemu/files.h"
#include "backends/qemu/layout.h"
#include "base/fd.h"

#define FILE_BYTES_MAX (64 * MIB)
#define SEARCH_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

static int read_file(const char *path, struct buf *content, struct error *err)
{
	if (file_read_all(path, content, FILE_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read %s", path);
	return 0;
}

static int append_settings(const struct box *box, const struct machine *machine, struct buf *out,
			   struct error *err)
{
	auto_json json_t *of_image = box_read_json(box, VM_FILES "/" VM_ENVIRONMENT, err);
	if (of_image == NULL)
		return -1;
	json_t *env = json_pack("{s:s, s:s, s:s, s:s, s:s}", "PATH", SEARCH_PATH, "HOME", "/root",
				"LANG", "C.UTF-8", "USER", "root", "LOGNAME", "root");
	json_object_update(env, of_image);
	auto_json json_t *settings = json_pack(
		"{s:s, s:o, s:I, s:I}", "hostname", box->hostname, "env", env, "pids",
		(json_int_t)machine->pids, "spool_bytes", (json_int_t)box->settings->spool_bytes);
	json_append(out, settings);
	return 0;
}

int initramfs_write(const struct box *box, const struct machine *machine, struct error *err)
{
	auto_free char *modules = box_path_of(box, VM_FILES "/" VM_MODULES);
	auto_buf struct buf archive = {0};
	auto_buf struct buf guest = {0};
	auto_buf struct buf settings = {0};
	if (read_file(modules, &archive, err) < 0 ||
	    read_file(box->settings->guest_path, &guest, err) < 0 ||
	    append_settings(box, machine, &settings, err) < 0)
		return -1;
	cpio_add(&archive, "init", 0755, &guest);
	cpio_add(&archive, "settings.json", 0600, &settings);
	cpio_end(&archive);
	auto_free char *path = box_path_of(box, VM_INITRAMFS);
	return file_write_readable(path, &archive, err);
}
