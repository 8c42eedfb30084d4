#include "backends/docker/origin.h"

#include "backends/box_files.h"
#include "backends/docker/container.h"
#include "backends/durable.h"
#include "backends/mounts/path.h"
#include "base/fd.h"
#include "base/id.h"
#include "base/url.h"

#include <fcntl.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A symlink that holds it. */
#define TAG "tag"
#define RECORD "record.json"
#define RECORD_BYTES_MAX (4 * MIB)
/* With the tag and an index. Podman fills one without a name from the image, whatever it is told.
 */
#define VOLUME "sandbar-%s-%zu"
#define TAG_SIZE (2 * ID_SIZE)

static char *path_in(const struct box *box, const char *name, const char *file)
{
	return mem_printf("%s/%s/%s", box->directory, name, file);
}

char *origin_volume_path(const struct box *box, const char *name, size_t index)
{
	return mem_printf("%s/%s/volume-%zu.tar", box->directory, name, index);
}

int origin_volume_is_bare(const struct box *box, struct error *err)
{
	auto_docker_reply struct docker_reply reply = {0};
	if (docker_call(box, DOCKER("GET"), &reply, err, "/version") < 0)
		return -1;
	return strstr(buf_text(&reply.body), "Podman") != NULL;
}

static bool read_tag(const struct box *box, const char *name, char tag[TAG_SIZE])
{
	auto_free char *path = path_in(box, name, TAG);
	memset(tag, 0, TAG_SIZE);
	return readlink(path, tag, TAG_SIZE - 1) > 0;
}

static json_t *read_record(const struct box *box, struct error *err)
{
	auto_free char *path = path_in(box, ORIGIN, RECORD);
	auto_buf struct buf text = {0};
	if (file_read_all(path, &text, RECORD_BYTES_MAX) == 0)
		return json_parse(buf_text(&text), text.length, JSON_DEPTH_DEFAULT, err);
	fail_errno(err, "cannot read %s", path);
	return NULL;
}

static int make_directory(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	if (origin_remove(box, name, err) < 0)
		return -1;
	if (mkdir(path, 0700) < 0)
		return fail_errno(err, "cannot create %s", path);
	return box_entry_sync(box, ".", err);
}

json_t *origin_begin(const struct box *box, const char *name, struct error *err)
{
	char suffix[ID_SIZE];
	id_random(suffix, "-", 8);
	auto_json json_t *tag = json_sprintf("%s%s", box->name, suffix);
	auto_free char *path = path_in(box, name, TAG);
	if (make_directory(box, name, err) < 0)
		return NULL;
	if (symlink(json_string_value(tag), path) < 0) {
		fail_errno(err, "cannot create %s", path);
		return NULL;
	}
	return box_entry_sync(box, name, err) < 0 ? NULL : json_incref(tag);
}

int origin_end(const struct box *box, const char *name, const json_t *record, struct error *err)
{
	auto_free char *file = mem_printf("%s/" RECORD, name);
	return box_write_json(box, file, record, err);
}

static int explain_missing(const struct docker_reply *reply, const char *tag, struct error *err)
{
	if (reply->status != 404)
		return -1;
	return fail(err, E_NOT_FOUND,
		    "the engine has no image " ORIGIN_REPOSITORY ":%s, which held the files; it "
		    "was removed, or belongs to another engine",
		    tag);
}

int origin_copy(const struct box *from, const struct box *to, const char *name, struct error *err)
{
	char source[TAG_SIZE];
	if (!read_tag(from, ORIGIN, source))
		return make_directory(to, name, err);
	auto_json json_t *record = read_record(from, err);
	auto_json json_t *tag = record == NULL ? NULL : origin_begin(to, name, err);
	auto_docker_reply struct docker_reply reply = {0};
	if (tag == NULL ||
	    docker_call(to, DOCKER("POST"), &reply, err,
			"/images/" ORIGIN_REPOSITORY ":%s/tag?repo=" ORIGIN_REPOSITORY "&tag=%s",
			source, json_string_value(tag)) < 0)
		return explain_missing(&reply, source, err);
	for (size_t i = 0; i < json_array_size(json_object_get(record, "Volumes")); i++) {
		auto_free char *archive = origin_volume_path(from, ORIGIN, i);
		auto_free char *path = origin_volume_path(to, name, i);
		if (link(archive, path) < 0)
			return fail_errno(err, "cannot link to %s", archive);
	}
	return origin_end(to, name, record, err);
}

static int remove_from_engine(const struct box *box, const char *path, struct error *err)
{
	auto_docker_reply struct docker_reply reply = {0};
	return docker_call(box, DOCKER("DELETE"), &reply, err, "%s", path) == 0 ||
			       reply.status == 404
		       ? 0
		       : -1;
}

static int remove_volumes(const struct box *box, const char *name, const char *tag,
			  struct error *err)
{
	for (size_t i = 0;; i++) {
		auto_free char *archive = origin_volume_path(box, name, i);
		auto_free char *volume = mem_printf("/volumes/" VOLUME, tag, i);
		if (access(archive, F_OK) < 0)
			return 0;
		if (remove_from_engine(box, volume, err) < 0)
			return -1;
	}
}

/* If an image's last two tags go at once, Podman may keep the image. */
static int remove_tag(const struct box *box, const char *tag, struct error *err)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	auto_free char *image = mem_printf("/images/" ORIGIN_REPOSITORY ":%s", tag);
	pthread_mutex_lock(&turn);
	int result = remove_from_engine(box, image, err);
	pthread_mutex_unlock(&turn);
	return result;
}

int origin_remove(const struct box *box, const char *name, struct error *err)
{
	char tag[TAG_SIZE];
	if (read_tag(box, name, tag) &&
	    (remove_volumes(box, name, tag, err) < 0 || remove_tag(box, tag, err) < 0))
		return -1;
	return box_entry_remove(box, name, err);
}

bool origin_is_used(const struct box *box)
{
	return box_entry_exists(box, ORIGIN "/" TAG);
}

int origin_is_in_engine(const struct box *box, struct error *err)
{
	char tag[TAG_SIZE];
	read_tag(box, ORIGIN, tag);
	auto_docker_reply struct docker_reply reply = {0};
	if (docker_call(box, DOCKER("GET"), &reply, err, "/images/" ORIGIN_REPOSITORY ":%s/json",
			tag) == 0)
		return 1;
	return reply.status == 404 ? 0 : -1;
}

json_t *origin_image(const struct box *box, struct error *err)
{
	char tag[TAG_SIZE];
	read_tag(box, ORIGIN, tag);
	auto_json json_t *record = read_record(box, err);
	auto_docker_reply struct docker_reply reply = {0};
	if (record == NULL || docker_call(box, DOCKER("GET"), &reply, err,
					  "/images/" ORIGIN_REPOSITORY ":%s/json", tag) < 0) {
		explain_missing(&reply, tag, err);
		return NULL;
	}
	/* One that was flattened has forgotten its volumes. */
	json_t *volumes = json_object();
	size_t i;
	const json_t *path;
	json_array_foreach (json_object_get(record, "Volumes"), i, path)
		json_object_set_new(volumes, json_string_value(path), json_object());
	return json_pack("{s:s, s:{s:o}}", "Id", json_get_text(reply.json, "Id", ""), "Config",
			 "Volumes", volumes);
}

int origin_describe(const struct box *box, json_t *description, struct error *err)
{
	auto_json json_t *record = read_record(box, err);
	if (record == NULL)
		return -1;
	json_t *environment = json_pack("[o]", json_sprintf("HOSTNAME=%s", box->hostname));
	json_t *binds = json_object_get(json_object_get(description, "HostConfig"), "Binds");
	char tag[TAG_SIZE];
	read_tag(box, ORIGIN, tag);
	size_t i;
	json_t *item;
	json_array_foreach (json_object_get(record, "Env"), i, item)
		if (!text_starts_with(json_string_value(item), "HOSTNAME="))
			json_array_append(environment, item);
	/* Otherwise a volume begins with the image's files, also those deleted since. */
	json_array_foreach (json_object_get(record, "Volumes"), i, item)
		json_array_append_new(
			binds, json_sprintf(VOLUME ":%s:nocopy", tag, i, json_string_value(item)));
	json_object_set_new(description, "Env", environment);
	return 0;
}

static int fill_volume(const struct box *box, size_t index, const char *inside, struct error *err)
{
	auto_free char *path = origin_volume_path(box, ORIGIN, index);
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "cannot read %s", path);
	auto_buf struct buf query = {0};
	int bare = origin_volume_is_bare(box, err);
	if (bare < 0)
		return -1;
	auto_free char *place = bare ? mem_strdup(inside) : path_parent(inside);
	url_encode(&query, place);
	auto_docker_reply struct docker_reply reply = {0};
	return docker_call(box,
			   DOCKER("PUT", .file = fd, .file_bytes = (uint64_t)status.st_size,
				  .progress = "filling a volume", .patience_ms = COPY_PATIENCE_MS),
			   &reply, err, DOCKER_PATH "/archive?copyUIDGID=false&path=%s", box->name,
			   buf_text(&query));
}

int origin_fill_volumes(const struct box *box, struct error *err)
{
	auto_json json_t *record = read_record(box, err);
	size_t i;
	const json_t *inside;
	json_array_foreach (json_object_get(record, "Volumes"), i, inside)
		if (fill_volume(box, i, json_string_value(inside), err) < 0)
			return -1;
	return record == NULL ? -1 : 0;
}
