/* `oci:PATH[:TAG]`, an OCI image layout. Its id is the digest of this machine's manifest. */
#include "backends/images/digest.h"
#include "backends/images/unpack.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DOCUMENT_BYTES_MAX (4 * MIB)
#define ENVIRONMENT_BYTES_MAX (128 * KIB)
#define ENVIRONMENT_COUNT_MAX 1000
#define NESTING_MAX 4
#define PIECE_BYTES (1 * MIB)
#define SHA256 "sha256:"

#if defined(__x86_64__)
#define ARCHITECTURE "amd64"
#elif defined(__aarch64__)
#define ARCHITECTURE "arm64"
#elif defined(__arm__)
#define ARCHITECTURE "arm"
#elif defined(__i386__)
#define ARCHITECTURE "386"
#elif defined(__powerpc64__)
#define ARCHITECTURE "ppc64le"
#elif defined(__s390x__)
#define ARCHITECTURE "s390x"
#elif defined(__riscv)
#define ARCHITECTURE "riscv64"
#else
#define ARCHITECTURE "unknown"
#endif

static int open_file(const char *path, struct error *err)
{
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(err, "it is no whole OCI layout, such as `skopeo copy` makes: %s",
				  path);
	return S_ISREG(status.st_mode) ? fd_take(&fd)
				       : fail(err, E_INVALID, "%s is not a file", path);
}

static int digest_file(int fd, char hex[IMAGE_ID_SIZE], struct error *err)
{
	auto_free uint8_t *piece = mem_alloc(PIECE_BYTES);
	EVP_MD_CTX *digest = digest_begin();
	ssize_t length;
	while ((length = read(fd, piece, PIECE_BYTES)) > 0 && wait_pause(0, err) == 0)
		EVP_DigestUpdate(digest, piece, (size_t)length);
	if (length < 0)
		fail_errno(err, "cannot read a blob");
	digest_end(digest, hex);
	return length == 0 ? (int)lseek(fd, 0, SEEK_SET) : -1;
}

/* Opens what a descriptor names, once that has proved to match its digest. */
static int open_blob(const char *directory, const json_t *descriptor, struct error *err)
{
	const char *digest = json_get_text(descriptor, "digest", "");
	if (!text_starts_with(digest, SHA256) || !digest_is_valid(digest + strlen(SHA256)))
		return fail(err, E_INVALID, "\"%.100s\" is not a SHA-256 digest", digest);
	const char *expected = digest + strlen(SHA256);
	auto_free char *path = mem_printf("%s/blobs/sha256/%s", directory, expected);
	auto_fd int fd = open_file(path, err);
	char actual[IMAGE_ID_SIZE];
	if (fd < 0 || digest_file(fd, actual, err) < 0)
		return -1;
	if (strcmp(actual, expected) != 0)
		return fail(err, E_INVALID,
			    "the blob %s does not match its digest; copy the image again", digest);
	return fd_take(&fd);
}

/* Without a descriptor, the layout's index. */
static json_t *read_document(const char *directory, const json_t *descriptor, struct error *err)
{
	auto_free char *index = mem_printf("%s/index.json", directory);
	auto_fd int fd =
		descriptor == NULL ? open_file(index, err) : open_blob(directory, descriptor, err);
	if (fd < 0)
		return NULL;
	auto_buf struct buf text = {0};
	if (fd_read_all(fd, &text, DOCUMENT_BYTES_MAX) < 0) {
		fail_errno(err, "cannot read its description");
		return NULL;
	}
	return json_parse(buf_text(&text), text.length, JSON_DEPTH_DEFAULT, err);
}

/* What names no platform suits any. */
static bool suits_machine(const json_t *platform)
{
	return strcmp(json_get_text(platform, "os", "linux"), "linux") == 0 &&
	       strcmp(json_get_text(platform, "architecture", ARCHITECTURE), ARCHITECTURE) == 0;
}

static const char *tag_of(const json_t *descriptor)
{
	return json_get_text(json_object_get(descriptor, "annotations"),
			     "org.opencontainers.image.ref.name", "");
}

/* Of several variants for this machine, the first is by custom the most basic. */
static json_t *choose(const json_t *index, const char *tag, struct error *err)
{
	json_t *chosen = NULL;
	size_t i;
	json_t *entry;
	json_array_foreach (json_object_get(index, "manifests"), i, entry) {
		if ((tag != NULL && strcmp(tag_of(entry), tag) != 0) ||
		    !suits_machine(json_object_get(entry, "platform")))
			continue;
		if (chosen == NULL)
			chosen = entry;
		if (strcmp(tag_of(chosen), tag_of(entry)) != 0) {
			fail(err, E_INVALID,
			     "it has several tags, such as \"%.60s\" and \"%.60s\"; choose one "
			     "with "
			     "oci:PATH:TAG",
			     tag_of(chosen), tag_of(entry));
			return NULL;
		}
	}
	if (chosen == NULL)
		fail(err, E_NOT_FOUND, "it has no image%s for linux/" ARCHITECTURE,
		     tag != NULL ? " with that tag" : "");
	return json_incref(chosen);
}

static json_t *find_manifest(const char *directory, const char *tag, char id[IMAGE_ID_SIZE],
			     struct error *err)
{
	auto_json json_t *document = read_document(directory, NULL, err);
	for (int depth = 0; document != NULL && depth < NESTING_MAX; depth++) {
		auto_json json_t *descriptor = choose(document, depth == 0 ? tag : NULL, err);
		json_decref(document);
		document = descriptor == NULL ? NULL : read_document(directory, descriptor, err);
		if (json_is_array(json_object_get(document, "layers"))) {
			text_copy(id, IMAGE_ID_SIZE,
				  json_get_text(descriptor, "digest", "") + strlen(SHA256));
			return json_incref(document);
		}
	}
	if (document != NULL)
		fail(err, E_INVALID, "its indexes are nested too deeply");
	return NULL;
}

static int take_environment(const json_t *list, json_t *environment, struct error *err)
{
	if (json_array_size(list) > ENVIRONMENT_COUNT_MAX ||
	    (json_is_array(list) && json_text_length(list) > ENVIRONMENT_BYTES_MAX))
		return fail(err, E_INVALID, "its ENV has over %d variables or %zu bytes",
			    ENVIRONMENT_COUNT_MAX, ENVIRONMENT_BYTES_MAX);
	size_t i;
	const json_t *item;
	json_array_foreach (list, i, item) {
		const char *text = json_string_value(item);
		const char *equals = text == NULL ? NULL : strchr(text, '=');
		if (equals == NULL || equals == text)
			continue;
		auto_free char *name = mem_printf("%.*s", (int)(equals - text), text);
		json_object_set_new(environment, name, json_string(equals + 1));
	}
	return 0;
}

static int take_configuration(struct source *source, const char *directory, const json_t *manifest,
			      struct error *err)
{
	const json_t *descriptor = json_object_get(manifest, "config");
	auto_json json_t *configuration =
		read_document(directory, descriptor != NULL ? descriptor : json_null(), err);
	if (configuration == NULL)
		return -1;
	if (!suits_machine(configuration))
		return fail(err, E_INVALID,
			    "it is for %.20s/%.20s; use one that is built for linux/" ARCHITECTURE,
			    json_get_text(configuration, "os", "linux"),
			    json_get_text(configuration, "architecture", ARCHITECTURE));
	return take_environment(json_object_get(json_object_get(configuration, "config"), "Env"),
				source->environment, err);
}

static int unpack_manifest(struct source *source, const char *directory, const json_t *manifest,
			   struct error *err)
{
	if (take_configuration(source, directory, manifest, err) < 0)
		return -1;
	const json_t *layers = json_object_get(manifest, "layers");
	for (size_t i = 0; i < json_array_size(layers); i++) {
		auto_free char *name =
			mem_printf("layer %zu of %zu", i + 1, json_array_size(layers));
		box_report(source->box, "checking %.140s, %s", source->name, name);
		auto_fd int fd = open_blob(directory, json_array_get(layers, i), err);
		if (fd < 0 || unpack_file(source, fd, name, err) < 0)
			return error_wrap(err, "%s", name);
	}
	return 0;
}

int layout_unpack(struct source *source, const char *directory, struct error *err)
{
	char id[IMAGE_ID_SIZE];
	auto_json json_t *manifest = find_manifest(directory, NULL, id, err);
	return manifest == NULL ? -1 : unpack_manifest(source, directory, manifest, err);
}

/* A colon begins the tag, unless the whole location is a path. */
static char *split_location(const char *location, const char **tag)
{
	const char *colon = access(location, F_OK) == 0 ? NULL : strchr(location, ':');
	*tag = colon != NULL ? colon + 1 : NULL;
	return mem_printf("%.*s", colon != NULL ? (int)(colon - location) : -1, location);
}

static int identify(struct source *source, struct error *err)
{
	const char *tag;
	auto_free char *directory = split_location(source->location, &tag);
	auto_json json_t *manifest = find_manifest(directory, tag, source->id, err);
	return manifest == NULL ? -1 : 0;
}

static int fetch(struct source *source, struct error *err)
{
	const char *tag;
	auto_free char *directory = split_location(source->location, &tag);
	auto_json json_t *descriptor = json_pack("{s:s+}", "digest", SHA256, source->id);
	auto_json json_t *manifest = read_document(directory, descriptor, err);
	return manifest == NULL ? -1 : unpack_manifest(source, directory, manifest, err);
}

const struct source_kind layout_source = {"oci:", identify, fetch};
