#include "backends/qemu/kernel.h"

#include "backends/box_files.h"
#include "backends/qemu/cache.h"
#include "backends/qemu/files.h"
#include "backends/qemu/layout.h"
#include "backends/qemu/modules.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/tree.h"

#include <fcntl.h>

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define KERNEL_BYTES_MAX (256 * MIB)
#define UNPACK_TIMEOUT_MS 600000
#define DEB_MAGIC "!<arch>\n"
/* From the x86 boot protocol. */
#define SETUP_START 0x200
#define SETUP_MAGIC_AT 0x202
#define SETUP_MAGIC "HdrS"
#define SETUP_VERSION_AT 0x20e

/* Such as "6.1.0-9-amd64", or NULL. The caller frees it. */
static char *release_of(struct buf *kernel)
{
	const char *bytes = buf_text(kernel);
	if (kernel->length < SETUP_VERSION_AT + 2 ||
	    memcmp(bytes + SETUP_MAGIC_AT, SETUP_MAGIC, strlen(SETUP_MAGIC)) != 0)
		return NULL;
	const uint8_t *pointer = kernel->data + SETUP_VERSION_AT;
	size_t at = SETUP_START + pointer[0] + 256 * (size_t)pointer[1];
	return at < kernel->length ? mem_printf("%.*s", (int)strcspn(bytes + at, " /"), bytes + at)
				   : NULL;
}

/* The caller frees it. */
static char *find_modules(const char *vmlinuz, const char *release)
{
	static const char *const places[] = {
		"../lib/modules", "../usr/lib/modules", "lib/modules", "modules", ".", ".."};
	auto_free char *copy = mem_strdup(vmlinuz);
	const char *beside = dirname(copy);
	for (size_t i = 0; i < COUNT(places); i++) {
		auto_free char *list =
			mem_printf("%s/%s/%s/modules.builtin", beside, places[i], release);
		if (access(list, F_OK) == 0)
			return mem_strdup(dirname(list));
	}
	return NULL;
}

static int take_installed(const char *vmlinuz, const char *directory, struct error *err)
{
	auto_buf struct buf kernel = {0};
	if (file_read_all(vmlinuz, &kernel, KERNEL_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read it");
	auto_free char *release = release_of(&kernel);
	if (release == NULL)
		return fail(err, E_INVALID, "it is neither a .deb nor a vmlinuz for x86-64");
	auto_free char *modules = find_modules(vmlinuz, release);
	if (modules == NULL)
		return fail(err, E_INVALID,
			    "its modules are missing; put them in lib/modules/%.64s, beside it or "
			    "beside its directory",
			    release);
	auto_buf struct buf archive = {0};
	auto_free char *kernel_path = mem_printf("%s/" VM_KERNEL, directory);
	auto_free char *archive_path = mem_printf("%s/" VM_MODULES, directory);
	if (modules_pack(modules, &archive, err) < 0 ||
	    file_write_readable(archive_path, &archive, err) < 0)
		return -1;
	return file_write_readable(kernel_path, &kernel, err);
}

/* The caller frees it. */
static char *find_vmlinuz(const char *directory)
{
	auto_tree FTS *tree = tree_open(directory, false);
	for (FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info == FTS_F && text_starts_with(entry->fts_name, "vmlinuz"))
			return mem_strdup(entry->fts_path);
	return NULL;
}

static int take_package(const char *package, const char *directory, struct error *err)
{
	auto_free char *unpacked = mem_printf("%s/package", directory);
	int exit_code;
	struct tool unpack = {.argv = ARGV("dpkg-deb", "--extract", package, unpacked),
			      .package = "dpkg",
			      .timeout_ms = UNPACK_TIMEOUT_MS,
			      .exit_code = &exit_code};
	if (tool_run(&unpack, err) < 0) {
		if (exit_code > 0)
			err->code = E_INVALID;
		return -1;
	}
	auto_free char *vmlinuz = find_vmlinuz(unpacked);
	if (vmlinuz == NULL)
		return fail(err, E_INVALID,
			    "the package holds no vmlinuz; use one with a version in its name, "
			    "which linux-image-cloud-amd64 only depends on");
	return take_installed(vmlinuz, directory, err);
}

static int build(const struct box *box, const char *directory, const void *path, struct error *err)
{
	box_report(box, "preparing the kernel %s", (const char *)path);
	char magic[sizeof DEB_MAGIC] = "";
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, magic, sizeof magic - 1) < 0)
		return fail_errno(err, "cannot read it");
	return strcmp(magic, DEB_MAGIC) == 0 ? take_package(path, directory, err)
					     : take_installed(path, directory, err);
}

int kernel_provide(const struct box *box, const char *path, struct error *err)
{
	if (box_entry_exists(box, VM_FILES "/" VM_KERNEL))
		return 0;
	auto_free char *resolved = realpath(path, NULL);
	struct stat status;
	if (resolved == NULL || stat(resolved, &status) < 0 || !S_ISREG(status.st_mode))
		return fail(
			err, E_INVALID,
			"the server finds no file at %s; set options.kernel to a kernel's .deb, "
			"or to an installed vmlinuz",
			path);
	auto_free char *kernels = mem_printf("%s/kernels", box->settings->state_dir);
	/* Any change to the file changes its ctime. */
	auto_free char *entry = mem_printf("%s/%ju-%jd-%jd.%ld", kernels, (uintmax_t)status.st_ino,
					   (intmax_t)status.st_size,
					   (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
	struct cached kernel = {.what = "the kernel",
				.entry = entry,
				.files = ARGV(VM_MODULES, VM_KERNEL),
				.build = build,
				.context = resolved};
	if (cache_provide(box, &kernel, err) < 0)
		return error_wrap(err, "cannot use the kernel %s", path);
	cache_sweep(kernels);
	return 0;
}
