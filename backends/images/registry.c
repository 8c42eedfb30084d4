/* A reference to a registry, which skopeo reads. Its id is the digest that the tag stands for. */
#include "backends/images/digest.h"
#include "backends/images/producer.h"
#include "backends/images/source.h"
#include "backends/images/store.h"
#include "backends/tool.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/tree.h"

#include <poll.h>
#include <regex.h>
#include <string.h>
#include <unistd.h>

#define BY_DIGEST "@sha256:"
#define PROGRESS_MS 250
#define STALL_MS 300000

static bool matches(const char *pattern, const char *text)
{
	regex_t expression;
	if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
		return false;
	bool matched = regexec(&expression, text, 0, NULL, 0) == 0;
	regfree(&expression);
	return matched;
}

bool registry_reference_is_valid(const char *reference)
{
	return matches("^(([A-Za-z0-9][A-Za-z0-9.-]*|\\[[0-9A-Fa-f:]+])(:[0-9]+)?/)?"
		       "[a-z0-9][a-z0-9._/-]*(:[A-Za-z0-9_][A-Za-z0-9_.-]*)?"
		       "(" BY_DIGEST "[0-9a-f]{64})?$",
		       reference);
}

/* As with Docker, a registry on this machine needs no TLS. Others follow skopeo's settings, which
 * even `--tls-verify=true` would override. */
static bool is_on_loopback(const char *reference)
{
	return matches("^(localhost|127(\\.[0-9]+){3}|\\[::1])(:[0-9]+)?/", reference);
}

/* The length of the reference without its tag and digest. */
static int repository_length(const char *reference)
{
	const char *slash = strrchr(reference, '/');
	const char *last = slash != NULL ? slash : reference;
	return (int)(last - reference + strcspn(last, ":@"));
}

static int advise(struct error *err)
{
	return fail(
		err, E_NOT_FOUND,
		"%s. Check the name and the network; for a private image, run `skopeo login` as "
		"the server's user",
		err->message);
}

static int ask_registry(struct source *source, struct error *err)
{
	box_report(source->box, "looking up %s", source->name);
	auto_free char *address = mem_printf("docker://%s", source->name);
	auto_buf struct buf manifest = {0};
	int exit_code;
	struct tool skopeo = {
		.argv = ARGV("skopeo", "inspect", "--raw", address,
			     is_on_loopback(source->name) ? "--tls-verify=false" : NULL),
		.package = "skopeo",
		.output = &manifest,
		.exit_code = &exit_code};
	if (tool_run(&skopeo, err) < 0)
		return exit_code > 0 ? advise(err) : -1;
	digest_bytes(manifest.data, manifest.length, source->id);
	return 0;
}

static bool is_unpacked(const struct source *source)
{
	auto_free char *directory = store_path(source->box, "%s", source->id);
	return access(directory, F_OK) == 0;
}

/* When the registry does not answer, its last answer stands, if that image is still here. */
static int identify(struct source *source, struct error *err)
{
	const char *digest = strstr(source->name, BY_DIGEST);
	if (digest != NULL) {
		text_copy(source->id, sizeof source->id, digest + strlen(BY_DIGEST));
		return 0;
	}
	char key[IMAGE_ID_SIZE];
	digest_bytes(source->name, strlen(source->name), key);
	auto_free char *note = store_path(source->box, "tags/%s", key);
	if (ask_registry(source, err) == 0)
		return store_write_note(note, source->id, err);
	if (wait_pause(0, err) < 0 || !store_read_note(note, source->id) || !is_unpacked(source))
		return -1;
	log_warn("image_not_refreshed", "image", source->name, "error", err->message);
	return 0;
}

static uint64_t bytes_under(const char *path)
{
	uint64_t bytes = 0;
	auto_tree FTS *tree = tree_open(path, false);
	for (FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;)
		if (entry->fts_info == FTS_F)
			bytes += (uint64_t)entry->fts_statp->st_size;
	return bytes;
}

/* A download may take any time, as long as it moves. */
static int watch_download(const struct source *source, int pidfd, struct error *err)
{
	uint64_t bytes = 0;
	for (int64_t moved_ms = clock_steady_ms(); clock_steady_ms() - moved_ms < STALL_MS;) {
		box_report(source->box, "downloading %.140s: %llu MiB", source->name,
			   (unsigned long long)(bytes / MIB));
		if (wait_for(pidfd, POLLIN, PROGRESS_MS, "skopeo", err) == 0)
			return 0;
		if (err->code != E_TIMEOUT)
			return -1;
		uint64_t now = bytes_under(source->scratch);
		if (now != bytes)
			moved_ms = clock_steady_ms();
		bytes = now;
	}
	return fail(err, E_UNAVAILABLE,
		    "the download has stalled; check the network and try again");
}

/* It asks by digest, since the tag may have moved on. */
static int fetch(struct source *source, struct error *err)
{
	auto_free char *address =
		mem_printf("docker://%.*s" BY_DIGEST "%s", repository_length(source->name),
			   source->name, source->id);
	auto_free char *layout = mem_printf("oci:%s:image", source->scratch);
	auto_producer struct producer skopeo = {0};
	if (producer_start(&skopeo,
			   ARGV("skopeo", "copy", "--quiet", "--remove-signatures",
				"--dest-oci-accept-uncompressed-layers", address, layout,
				is_on_loopback(source->name) ? "--src-tls-verify=false" : NULL),
			   "skopeo", -1, err) < 0 ||
	    watch_download(source, skopeo.child.pidfd, err) < 0)
		return -1;
	if (producer_finish(&skopeo, err) < 0)
		return advise(err);
	return layout_unpack(source, source->scratch, err);
}

const struct source_kind registry_source = {"", identify, fetch};
