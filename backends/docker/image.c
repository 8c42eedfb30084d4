#include "backends/docker/image.h"

#include "backends/docker/api.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/id.h"

#include <ctype.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TAR_PREFIX "tar:"
#define IMPORT_REPOSITORY "localhost/sandbar-import"
#define IMPORT_TAG_BYTES 12
#define IMPORT_TURN_MS 50
#define REFERENCE_LENGTH_MAX 400
#define LAYERS_MAX 1000
/* An engine may be silent all the while that it unpacks a layer. */
#define TRANSFER_PATIENCE_MS (30 * 60 * 1000)

/* Such text needs no escaping in a path or a query. The engine judges the rest. */
static bool is_reference(const char *text, size_t length)
{
	if (length > REFERENCE_LENGTH_MAX || !isalnum((unsigned char)text[0]))
		return false;
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '\0' ||
		    (!isalnum((unsigned char)text[i]) && strchr("._-:/@", text[i]) == NULL))
			return false;
		if (strchr(":/@", text[i]) != NULL && !isalnum((unsigned char)text[i + 1]))
			return false;
	}
	return true;
}

int docker_image_check(const json_t *definition, struct error *err)
{
	const char *image = json_get_text(definition, "image", "host");
	size_t length = json_string_length(json_object_get(definition, "image"));
	if (strcmp(image, "host") == 0)
		return fail(err, E_INVALID,
			    "it cannot run the host's system: set image to a reference such as "
			    "debian:12, or to tar:PATH");
	if (text_starts_with(image, "dir:"))
		return fail(err, E_INVALID,
			    "it takes no dir: image; pack the directory with `tar -C DIR -cf PATH "
			    ".`, and use tar:PATH");
	if (text_starts_with(image, "oci:"))
		return fail(err, E_INVALID,
			    "it takes no oci: image; give it to the engine with `skopeo copy "
			    "oci:PATH docker-daemon:NAME:TAG`, and use NAME:TAG");
	if (text_starts_with(image, TAR_PREFIX))
		return text_starts_with(image, TAR_PREFIX "/") && strlen(image) == length
			       ? 0
			       : fail(err, E_INVALID, "a tar: image needs an absolute path");
	if (!is_reference(image, length))
		return fail(err, E_INVALID,
			    "image is neither tar:PATH nor a reference such as "
			    "registry.example.com/name:tag");
	return 0;
}

/* Returns 1 if the engine has it, and 0 if not. */
static int look_up(const struct box *box, const char *name, struct docker_reply *reply,
		   struct error *err)
{
	if (docker_call(box, DOCKER("GET"), reply, err, "/images/%s/json", name) == 0)
		return 1;
	if (reply->status == 400)
		err->code = E_INVALID;
	return reply->status == 404 ? 0 : -1;
}

/* A transfer that has begun fails in a message, since its status is sent already. */
struct transfer {
	const struct box *box;
	json_t *layers; /* the latest progress of each that is being fetched, or was */
	bool failed;
};

static void report_pull(const struct transfer *transfer)
{
	int64_t fetched = 0, total = 0;
	const char *id;
	const json_t *layer;
	json_object_foreach (transfer->layers, id, layer) {
		fetched += json_get_int(layer, "current", 0) / (int64_t)KIB;
		total += json_get_int(layer, "total", 0) / (int64_t)KIB;
	}
	box_report(transfer->box, "pulling %.120s: %" PRId64 " of %" PRId64 " MiB",
		   json_get_text(transfer->box->definition, "image", ""), fetched / (int64_t)KIB,
		   total / (int64_t)KIB);
}

/* A line that is not JSON tells nothing, and is passed over. */
static int on_message(void *context, json_t *message, struct error *err)
{
	struct transfer *transfer = context;
	const char *complaint = json_get_text(json_object_get(message, "errorDetail"), "message",
					      json_get_text(message, "error", NULL));
	if (complaint != NULL) {
		transfer->failed = true;
		return fail(err, E_UNAVAILABLE, "%.300s", complaint);
	}
	const char *status = json_get_text(message, "status", "");
	if (strcmp(status, "Extracting") == 0) {
		box_report(transfer->box, "unpacking the image");
	} else if (strcmp(status, "Downloading") == 0 && transfer->layers != NULL &&
		   json_object_size(transfer->layers) < LAYERS_MAX) {
		json_object_set(transfer->layers, json_get_text(message, "id", ""),
				json_object_get(message, "progressDetail"));
		report_pull(transfer);
	}
	return 0;
}

static int pull(const struct box *box, const char *name, struct error *err)
{
	auto_json json_t *layers = json_object();
	struct transfer transfer = {.box = box, .layers = layers};
	auto_docker_reply struct docker_reply reply = {0};
	box_report(box, "pulling %.120s", name);
	if (docker_call(box,
			DOCKER("POST", .patience_ms = TRANSFER_PATIENCE_MS,
			       .on_message = on_message, .context = &transfer),
			&reply, err, "/images/create?fromImage=%s", name) == 0)
		return 0;
	if (reply.status == 0 && !transfer.failed)
		return -1;
	struct error cause = *err;
	bool unknown = reply.status == 404 || strstr(cause.message, "manifest unknown") != NULL;
	return fail(err, unknown ? E_NOT_FOUND : E_UNAVAILABLE,
		    "cannot pull %.120s (check the name; if it needs a login, pull it yourself "
		    "first): %s",
		    name, cause.message);
}

static int obtain_reference(const struct box *box, const char *image, struct docker_reply *reply,
			    struct error *err)
{
	/* Given neither a tag nor a digest, Docker would pull every tag. */
	const char *last = strrchr(image, '/');
	bool is_exact = strchr(last != NULL ? last : image, ':') != NULL;
	auto_free char *name = mem_printf("%s%s", image, is_exact ? "" : ":latest");
	int found = look_up(box, name, reply, err);
	if (found != 0)
		return found;
	return pull(box, name, err) < 0 ? -1 : look_up(box, name, reply, err);
}

/* It changes when the file does, and differs between servers. */
static char *name_import(const struct box *box, const char *path, const struct stat *file)
{
	auto_free char *identity = mem_printf(
		"%s\n%s\n%ju %jd %jd.%ld", box->settings->state_dir, path, (uintmax_t)file->st_ino,
		(intmax_t)file->st_size, (intmax_t)file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
	uint8_t digest[SHA256_DIGEST_LENGTH];
	char tag[2 * IMPORT_TAG_BYTES + 1];
	hex_encode(tag, SHA256((const uint8_t *)identity, strlen(identity), digest),
		   IMPORT_TAG_BYTES);
	return mem_printf(IMPORT_REPOSITORY ":%s", tag);
}

/* E_INVALID means that the engine refused it. */
static int send_archive(const struct box *box, const char *query, int fd, struct error *err)
{
	struct transfer transfer = {.box = box};
	auto_docker_reply struct docker_reply reply = {0};
	if (docker_call(box,
			DOCKER("POST", .file = fd, .file_bytes = (uint64_t)lseek(fd, 0, SEEK_END),
			       .progress = "importing the image",
			       .patience_ms = TRANSFER_PATIENCE_MS, .on_message = on_message,
			       .context = &transfer),
			&reply, err, "/images/create?fromSrc=-&repo=%s", query) == 0)
		return 0;
	if (reply.status != 0 || transfer.failed)
		err->code = E_INVALID;
	return -1;
}

int docker_image_import(const struct box *box, const char *name, const char *label, int fd,
			struct error *err)
{
	auto_free char *query = mem_printf("%s&changes=LABEL%%20%s", name, label);
	if (send_archive(box, query, fd, err) == 0)
		return 0;
	err->code = E_UNAVAILABLE;
	return -1;
}

static int import(const struct box *box, const char *name, int fd, struct error *err)
{
	if (send_archive(box, name, fd, err) == 0)
		return 0;
	if (err->code != E_INVALID)
		return -1;
	return error_wrap(err, "cannot import %.150s, which must be a tar archive of a root",
			  json_get_text(box->definition, "image", ""));
}

static int obtain_archive(const struct box *box, const char *path, struct docker_reply *reply,
			  struct error *err)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat file;
	if (fd < 0 || fstat(fd, &file) < 0)
		return fail_errno(err, "correct the template's image: cannot open %.300s", path);
	if (!S_ISREG(file.st_mode) || file.st_size == 0)
		return fail(err, E_INVALID, "the image %.300s is not a tar archive", path);
	auto_free char *name = name_import(box, path, &file);
	int found = look_up(box, name, reply, err);
	if (found != 0)
		return found;

	box_report(box, "waiting for another import");
	while (pthread_mutex_trylock(&turn) != 0)
		if (wait_pause(IMPORT_TURN_MS, err) < 0)
			return -1;
	found = look_up(box, name, reply, err);
	if (found == 0)
		found = import(box, name, fd, err) < 0 ? -1 : look_up(box, name, reply, err);
	pthread_mutex_unlock(&turn);
	return found;
}

json_t *docker_image_obtain(const struct box *box, struct error *err)
{
	const char *image = json_get_text(box->definition, "image", "");
	auto_docker_reply struct docker_reply reply = {0};
	int found = text_starts_with(image, TAR_PREFIX)
			    ? obtain_archive(box, image + strlen(TAR_PREFIX), &reply, err)
			    : obtain_reference(box, image, &reply, err);
	if (found > 0 && json_get_text(reply.json, "Id", NULL) != NULL)
		return json_incref(reply.json);
	if (found >= 0)
		fail(err, E_UNAVAILABLE, "the container engine does not show %.300s; try again",
		     image);
	return NULL;
}
