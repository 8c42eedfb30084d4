#include "backends/docker/snapshots.h"

#include "backends/box_files.h"
#include "backends/docker/container.h"
#include "backends/docker/image.h"
#include "backends/docker/origin.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/url.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* An origin's names on its way to ORIGIN. From the last there is no way back. */
#define PARTIAL "partial"
#define STAGED "staged"
#define ADOPTED "adopted"
/* In a snapshot's directory, while the engine may be making its image. */
#define ASKED "image-asked"
#define FLAT "flat.tar"
/* A snapshot after a rollback adds a layer, and engines allow about 125. */
#define LAYERS_MAX 100

/* Returns the file. */
static int download(const struct box *box, const char *rest, const char *path, struct error *err)
{
	auto_fd int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (fd < 0)
		return fail_errno(err, "cannot create %s", path);
	auto_docker_reply struct docker_reply reply = {0};
	if (docker_call(box, DOCKER("GET", .sink = &fd, .patience_ms = COPY_PATIENCE_MS), &reply,
			err, DOCKER_PATH "%s", box->name, rest) < 0)
		return -1;
	return fd_take(&fd);
}

static int save_volume(const struct box *box, const char *inside, const char *path,
		       struct error *err)
{
	int bare = origin_volume_is_bare(box, err);
	if (bare < 0)
		return -1;
	auto_buf struct buf rest = {0};
	buf_append_text(&rest, "/archive?path=");
	url_encode(&rest, inside);
	buf_append_text(&rest, bare ? "/." : "");
	auto_fd int fd = download(box, buf_text(&rest), path, err);
	if (fd < 0)
		return -1;
	return fsync(fd) < 0 ? fail_errno(err, "cannot write %s", path) : 0;
}

/* An image leaves them out. Appends their paths to `saved`. */
static int save_volumes(const struct box *box, const struct box *snapshot, const json_t *container,
			json_t *saved, struct error *err)
{
	size_t i;
	const json_t *mount;
	json_array_foreach (json_object_get(container, "Mounts"), i, mount) {
		if (!json_text_is(mount, "Type", "volume"))
			continue;
		const char *inside = json_get_text(mount, "Destination", "");
		auto_free char *path = origin_volume_path(snapshot, ORIGIN, json_array_size(saved));
		if (save_volume(box, inside, path, err) < 0)
			return -1;
		json_array_append_new(saved, json_string(inside));
	}
	return 0;
}

static int flatten(const struct box *box, const struct box *snapshot, const char *tag,
		   struct error *err)
{
	auto_free char *path = box_path_of(snapshot, FLAT);
	auto_fd int fd = download(box, "/export", path, err);
	unlink(path);
	if (fd < 0)
		return -1;
	auto_free char *name = mem_printf(ORIGIN_REPOSITORY ":%s", tag);
	return docker_image_import(box, name, DOCKER_LABEL "%3Dsnapshot", fd, err);
}

/* The guest has frozen the workload, and must go on answering. */
static int add_layer(const struct box *box, const char *tag, struct error *err)
{
	auto_docker_reply struct docker_reply reply = {0};
	auto_json json_t *nothing = json_object();
	box_report(box, "waiting for the engine to copy the files");
	return docker_call(
		box, DOCKER("POST", .json = nothing, .patience_ms = COPY_PATIENCE_MS), &reply, err,
		"/commit?container=" DOCKER_NAME "&pause=false&repo=" ORIGIN_REPOSITORY "&tag=%s",
		box->name, tag);
}

static int save_root(const struct box *box, const struct box *snapshot, const json_t *container,
		     const char *tag, struct error *err)
{
	auto_docker_reply struct docker_reply image = {0};
	if (docker_call(box, DOCKER("GET"), &image, err, "/images/%s/json",
			json_get_text(container, "Image", "")) < 0)
		return -1;
	auto_free char *asked = box_path_of(snapshot, ASKED);
	if (mkdir(asked, 0700) < 0)
		return fail_errno(err, "cannot create %s", asked);
	const json_t *layers = json_object_get(json_object_get(image.json, "RootFS"), "Layers");
	bool is_deep = json_array_size(layers) >= LAYERS_MAX;
	int result = is_deep ? -1 : add_layer(box, tag, err);
	/* Podman cannot go on adding to an image that came without a history. */
	if (is_deep || (result < 0 && strstr(err->message, "history lists") != NULL))
		result = flatten(box, snapshot, tag, err);
	if (result < 0 && strstr(err->message, "no space left") != NULL)
		err->code = E_NO_SPACE;
	struct error ignored;
	if (result == 0 || wait_pause(0, &ignored) == 0)
		rmdir(asked);
	return result;
}

int docker_save(const struct box *box, const struct box *snapshot, struct error *err)
{
	if (docker_stage(box) != DOCKER_MADE)
		return origin_copy(box, snapshot, ORIGIN, err);
	auto_docker_reply struct docker_reply container = {0};
	if (docker_find(box, &container, err) < 0)
		return -1;
	auto_json json_t *tag = origin_begin(snapshot, ORIGIN, err);
	auto_json json_t *record = json_pack(
		"{s:O*, s:[]}", "Env",
		json_object_get(json_object_get(container.json, "Config"), "Env"), "Volumes");
	if (tag == NULL ||
	    save_volumes(box, snapshot, container.json, json_object_get(record, "Volumes"), err) <
		    0 ||
	    save_root(box, snapshot, container.json, json_string_value(tag), err) < 0)
		return -1;
	return origin_end(snapshot, ORIGIN, record, err);
}

int docker_stage_snapshot(const struct box *box, const struct box *snapshot, struct error *err)
{
	if (docker_settle(box, err) < 0)
		return -1;
	if (origin_copy(snapshot, box, PARTIAL, err) == 0 &&
	    box_entry_move(box, PARTIAL, STAGED, err) == 0)
		return box_entry_sync(box, ".", err);
	struct error ignored;
	origin_remove(box, PARTIAL, &ignored);
	return -1;
}

static int adopt(const struct box *box, struct error *err)
{
	if (!box_entry_exists(box, ADOPTED))
		return 0;
	if (box_entry_sync(box, ".", err) < 0 || docker_destroy(box, err) < 0 ||
	    docker_set_stage(box, DOCKER_UNASKED, err) < 0 || origin_remove(box, ORIGIN, err) < 0 ||
	    box_entry_move(box, ADOPTED, ORIGIN, err) < 0)
		return -1;
	return box_entry_sync(box, ".", err);
}

int docker_commit(const struct box *box, struct error *err)
{
	return box_entry_move(box, STAGED, ADOPTED, err) < 0 ? -1 : adopt(box, err);
}

int docker_settle(const struct box *box, struct error *err)
{
	if (adopt(box, err) < 0 || origin_remove(box, PARTIAL, err) < 0 ||
	    box_entry_move(box, STAGED, PARTIAL, err) < 0)
		return -1;
	return origin_remove(box, PARTIAL, err);
}

int docker_remove_origins(const struct box *box, struct error *err)
{
	static const char *const names[] = {PARTIAL, STAGED, ADOPTED, ORIGIN};
	for (size_t i = 0; i < COUNT(names); i++)
		if (origin_remove(box, names[i], err) < 0)
			return -1;
	return 0;
}

int docker_discard(const struct box *snapshot, struct error *err)
{
	if (docker_await_late(snapshot, ASKED, origin_is_in_engine, err) < 0)
		return -1;
	return origin_remove(snapshot, ORIGIN, err);
}
