#include "backends/images/image.h"

#include "backends/images/source.h"
#include "backends/images/store.h"
#include "backends/tree.h"
#include "base/fd.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* In an image's directory. */
#define ROOT "root"
#define ENVIRONMENT "environment.json"
#define SCRATCH "scratch"

static const char *name_in(const json_t *definition)
{
	return json_get_text(definition, "image", "host");
}

static const struct source_kind *kind_of(const char *name)
{
	static const struct source_kind *const kinds[] = {&directory_source, &archive_source,
							  &layout_source};
	for (size_t i = 0; i < COUNT(kinds); i++)
		if (text_starts_with(name, kinds[i]->prefix))
			return kinds[i];
	return &registry_source;
}

bool image_wanted(const json_t *definition)
{
	return strcmp(name_in(definition), "host") != 0;
}

int image_check(const json_t *definition, struct error *err)
{
	const json_t *value = json_object_get(definition, "image");
	const char *name = name_in(definition);
	if (json_is_string(value) && strlen(name) != json_string_length(value))
		return fail(err, E_INVALID, "an image's name may not hold a NUL");
	const struct source_kind *kind = kind_of(name);
	if (kind == &registry_source ? registry_reference_is_valid(name)
				     : name[strlen(kind->prefix)] == '/')
		return 0;
	return fail(err, E_INVALID,
		    "%.200s is no image: give host, a reference such as example.com/name:tag, or "
		    "dir:, tar: or oci: and an absolute path on the server's machine",
		    name);
}

static bool has_entry(int directory, const char *name)
{
	return faccessat(directory, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static int refuse_packed_image(int root, struct error *err)
{
	if (has_entry(root, "bin") ||
	    !(has_entry(root, "oci-layout") || has_entry(root, "manifest.json")))
		return 0;
	return fail(err, E_INVALID,
		    "it holds an image's layers, not its files: use oci:DIRECTORY for a layout, "
		    "which `skopeo copy` makes from a saved image");
}

static int fill(struct source *source, const char *directory, struct error *err)
{
	auto_free char *root_path = mem_printf("%s/" ROOT, directory);
	auto_free char *scratch = mem_printf("%s/" SCRATCH, directory);
	auto_free char *environment_path = mem_printf("%s/" ENVIRONMENT, directory);
	directory_create(root_path, 0700);
	auto_fd int root = open(root_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (root < 0 || fchmod(root, 0755) < 0)
		return fail_errno(err, "cannot create %s", root_path);
	auto_json json_t *environment = json_object();
	source->root = root;
	source->scratch = scratch;
	source->environment = environment;
	if (kind_of(source->name)->fetch(source, err) < 0 || refuse_packed_image(root, err) < 0 ||
	    tree_remove(scratch, err) < 0)
		return -1;
	box_report(source->box, "saving %s", source->name);
	auto_buf struct buf text = {0};
	json_append(&text, environment);
	auto_fd int file = open(environment_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (file < 0 || fd_write_all(file, text.data, text.length) < 0 || syncfs(root) < 0)
		return fail_errno(err, "cannot save %s", directory);
	return 0;
}

static int unpack_if_missing(struct source *source, struct error *err)
{
	auto_free char *whole = store_path(source->box, "%s", source->id);
	auto_free char *partial = store_path(source->box, "%s" STORE_PARTIAL, source->id);
	if (access(whole, F_OK) == 0)
		return 0;
	int status = tree_remove(partial, err) < 0 ? -1 : fill(source, partial, err);
	if (status == 0 && rename(partial, whole) < 0)
		status = fail_errno(err, "cannot create %s", whole);
	struct error ignored;
	if (status < 0)
		tree_remove(partial, &ignored);
	else
		log_info("image_unpacked", "image", source->name, "id", source->id);
	return status;
}

static int acquire(const struct box *box, const char *note, char id[IMAGE_ID_SIZE],
		   struct error *err)
{
	const char *name = name_in(box->definition);
	const struct source_kind *kind = kind_of(name);
	struct source source = {.box = box, .name = name, .location = name + strlen(kind->prefix)};
	struct turn turn = {.box = box, .id = source.id};
	if (kind->identify(&source, err) < 0 || store_take_turn(&turn, err) < 0)
		return -1;
	int status =
		unpack_if_missing(&source, err) < 0 ? -1 : store_write_note(note, source.id, err);
	store_end_turn(&turn);
	box_report(box, "%s", "");
	text_copy(id, IMAGE_ID_SIZE, source.id);
	return status;
}

int image_prepare(const struct box *box, struct image *image, struct error *err)
{
	*image = (struct image){0};
	auto_free char *note = store_path(box, "users/%s", box->name);
	if (!store_read_note(note, image->id) && acquire(box, note, image->id, err) < 0)
		return error_wrap(err, "cannot use the image %.150s", name_in(box->definition));
	image->directory = store_path(box, "%s", image->id);
	image->root = mem_printf("%s/" ROOT, image->directory);
	auto_free char *path = mem_printf("%s/" ENVIRONMENT, image->directory);
	auto_buf struct buf text = {0};
	if (file_read_all(path, &text, 16 * MIB) < 0)
		return fail(err, E_UNAVAILABLE,
			    "cannot read the sandbox's image at %s: %s; restore it, or delete the "
			    "sandbox",
			    image->directory, strerror(errno));
	image->environment = json_parse(text.data, text.length, JSON_DEPTH_DEFAULT, err);
	return image->environment == NULL ? error_wrap(err, "cannot read %s", path) : 0;
}

bool image_id_of(const struct box *box, char id[IMAGE_ID_SIZE])
{
	auto_free char *note = store_path(box, "users/%s", box->name);
	return store_read_note(note, id);
}

int image_use(const struct box *box, const char *id, struct error *err)
{
	auto_free char *note = store_path(box, "users/%s", box->name);
	return store_write_note(note, id, err);
}

int image_release(const struct box *box, struct error *err)
{
	auto_free char *note = store_path(box, "users/%s", box->name);
	char id[IMAGE_ID_SIZE];
	if (store_read_note(note, id)) {
		auto_free char *directory = store_path(box, "%s", id);
		utimensat(AT_FDCWD, directory, NULL, 0);
		if (unlink(note) < 0)
			return fail_errno(err, "cannot remove %s", note);
	}
	store_sweep(box);
	return 0;
}

void image_free(struct image *image)
{
	free(image->root);
	free(image->directory);
	json_decref(image->environment);
	*image = (struct image){0};
}
