/* A kernel's package has no modules.dep, so each module is asked what it needs. */
#include "backends/qemu/modules.h"

#include "backends/qemu/cpio.h"
#include "backends/tool.h"
#include "base/fd.h"
#include "base/tree.h"

#include <string.h>

#define FILE_BYTES_MAX (16 * MIB)
#define DEPENDS "depends="

static const struct {
	const char *name;
	bool optional;
} wanted[] = {
	{"virtio_pci", false},
	{"virtio_blk", false},
	{"virtio_console", false},
	/* Some kernels' ext4 asks for it only when it mounts. */
	{"crc32c_generic", true},
	{"ext4", false},
};

static const struct {
	const char *suffix;
	const char *program;
	const char *package;
} compressions[] = {{".xz", "xz", "xz-utils"}, {".zst", "zstd", "zstd"}, {".gz", "gzip", "gzip"}};

struct packing {
	const char *directory;
	/* By name: a module's path, or true once the kernel has it or will have. */
	json_t *modules;
	struct buf *archive;
	int count;
};

/* In a module's name, "-" and "_" are the same. The caller frees it. */
static char *normal_name(const char *text)
{
	char *name = mem_strdup(text);
	for (char *dash = name; (dash = strchr(dash, '-')) != NULL;)
		*dash = '_';
	return name;
}

/* Takes `value`. */
static void note(json_t *modules, const char *path, json_t *value)
{
	auto_json json_t *owned = value;
	const char *slash = strrchr(path, '/');
	auto_free char *name = normal_name(slash != NULL ? slash + 1 : path);
	char *suffix = strstr(name, ".ko");
	if (suffix == NULL)
		return;
	*suffix = '\0';
	json_object_set(modules, name, owned);
}

static int survey(struct packing *packing, struct error *err)
{
	auto_tree FTS *tree = tree_open(packing->directory, true);
	if (tree == NULL)
		return fail_errno(err, "cannot read %s", packing->directory);
	for (FTSENT *entry; (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info == FTS_F)
			note(packing->modules, entry->fts_path,
			     json_string_nocheck(entry->fts_path));

	auto_free char *path = mem_printf("%s/modules.builtin", packing->directory);
	auto_buf struct buf built_in = {0};
	if (file_read_all(path, &built_in, FILE_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read %s", path);
	auto_free char *lines = mem_strdup(buf_text(&built_in));
	for (char *rest = lines; rest != NULL;)
		note(packing->modules, strsep(&rest, "\n"), json_true());
	return 0;
}

static int read_module(const char *path, struct buf *module, struct error *err)
{
	for (size_t i = 0; i < COUNT(compressions); i++)
		if (strcmp(strrchr(path, '.'), compressions[i].suffix) == 0)
			return tool_run(
				&(struct tool){.argv = ARGV(compressions[i].program, "-dc", path),
					       .package = compressions[i].package,
					       .output = module},
				err);
	if (file_read_all(path, module, FILE_BYTES_MAX) < 0)
		return fail_errno(err, "cannot read %s", path);
	return 0;
}

/* Separated by commas. The caller frees it. */
static char *dependencies_of(struct buf *module)
{
	const char *bytes = buf_text(module);
	const char *field = memmem(bytes, module->length, DEPENDS, strlen(DEPENDS));
	return mem_strdup(field != NULL ? field + strlen(DEPENDS) : "");
}

static int add(struct packing *packing, const char *given_name, struct error *err)
{
	auto_free char *name = normal_name(given_name);
	auto_json json_t *path = json_incref(json_object_get(packing->modules, name));
	if (path == NULL)
		return fail(err, E_INVALID,
			    "it lacks the module %s; use one made for virtual machines, such as "
			    "Debian's cloud kernel",
			    name);
	if (json_is_true(path))
		return 0;
	json_object_set_new(packing->modules, name, json_true());
	auto_buf struct buf module = {0};
	if (read_module(json_string_value(path), &module, err) < 0)
		return -1;
	auto_free char *dependencies = dependencies_of(&module);
	for (char *rest = dependencies; rest != NULL && *rest != '\0';)
		if (add(packing, strsep(&rest, ","), err) < 0)
			return -1;
	auto_free char *file = mem_printf("%03d-%s.ko", packing->count++, name);
	cpio_add(packing->archive, file, 0600, &module);
	return 0;
}

int modules_pack(const char *directory, struct buf *archive, struct error *err)
{
	auto_json json_t *modules = json_object();
	struct packing packing = {.directory = directory, .modules = modules, .archive = archive};
	if (survey(&packing, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(wanted); i++) {
		bool skip = wanted[i].optional && json_object_get(modules, wanted[i].name) == NULL;
		if (!skip && add(&packing, wanted[i].name, err) < 0)
			return -1;
	}
	cpio_end(archive);
	return 0;
}
