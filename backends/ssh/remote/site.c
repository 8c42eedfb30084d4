#include "backends/ssh/remote/site.h"

#include "backends/plugin/protocol.h"
#include "backends/ssh/remote/answer.h"
#include "backends/ssh/remote/unconfined.h"
#include "backends/wait.h"
#include "base/id.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <string.h>

#define DIRECTORY_DEFAULT ".local/state/sandbar-remote"
#define LOCK_RETRY_MS 5
#define LOCK_REPORT_MS 1000

static const struct backend *backend_for(const char *isolation)
{
	if (strcmp(isolation, "none") == 0)
		return &unconfined_backend;
	return strcmp(isolation, "bubblewrap") == 0 ? &bubblewrap_backend : NULL;
}

static int read_settings(struct backend_settings *settings, const json_t *request,
			 struct error *err)
{
	const json_t *options = json_object_get(request, "options");
	const char *directory = json_get_text(options, "directory", DIRECTORY_DEFAULT);
	const char *home = getenv("HOME");
	if (directory[0] != '/' && (home == NULL || home[0] != '/'))
		return fail(err, E_INVALID, "HOME is not set; give options.directory in full");
	auto_free char *self = realpath("/proc/self/exe", NULL);
	if (self == NULL)
		return fail(err, E_UNAVAILABLE, "sandbar-remote cannot find itself; mount /proc");
	*settings = (struct backend_settings){
		.state_dir = directory[0] == '/' ? directory : mem_printf("%s/%s", home, directory),
		.guest_path = mem_printf("%s/sandbar-guest", dirname(self)),
		.spool_bytes = (uint64_t)json_get_int(request, "spool_bytes", 0),
		.first_uid = (uint32_t)json_get_int(request, "first_uid", 0),
		.uid_count = (uint32_t)json_get_int(request, "uid_count", 0),
		.cgroup_parent = json_get_text(options, "cgroup_parent", NULL),
	};
	return 0;
}

static int open_snapshot(struct site *site, const char *name, struct error *err)
{
	if (name == NULL)
		return 0;
	if (!id_is_valid(name))
		return fail(err, E_INVALID, "\"snapshot\" must be a snapshot's name");
	site->snapshot = site->box;
	site->snapshot.name = name;
	site->snapshot.directory = mem_printf("%s/snapshots/%s", site->settings.state_dir, name);
	return 0;
}

int site_open(struct site *site, const json_t *request, struct error *err)
{
	const json_t *options = json_object_get(request, "options");
	const char *name = json_get_text(request, "name", "");
	*site = (struct site){
		.backend = backend_for(json_get_text(options, "isolation", "bubblewrap")),
		.lock = -1};
	if (json_get_int(request, PROTOCOL_MARK, 0) != PROTOCOL_VERSION || !id_is_valid(name))
		return fail(err, E_INVALID, "a request needs \"" PROTOCOL_MARK "\": %d and a name",
			    PROTOCOL_VERSION);
	if (site->backend == NULL)
		return fail(err, E_INVALID, "options.isolation must be bubblewrap or none");
	site->has_run = json_get_bool(request, "has_run");
	if (read_settings(&site->settings, request, err) < 0)
		return -1;
	site->box = (struct box){
		.settings = &site->settings,
		.name = name,
		.hostname = json_get_text(request, "hostname", name),
		.directory = mem_printf("%s/boxes/%s", site->settings.state_dir, name),
		.definition = json_pack("{s:O*, s:O*, s:O*}", "limits",
					json_object_get(request, "limits"), "image",
					json_object_get(request, "image"), "options", options),
	};
	bool discards = json_text_is(request, "action", "discard");
	return open_snapshot(site, json_get_text(request, "snapshot", discards ? name : NULL), err);
}

/* Each box has a byte of one file, since its own directory comes and goes. */
static off_t lock_offset(const char *name)
{
	uint32_t hash = 0;
	for (; *name != '\0'; name++)
		hash = hash * 31 + (uint8_t)*name;
	return hash & INT32_MAX;
}

static bool try_lock(const struct site *site, const char *name, short type)
{
	struct flock range = {.l_type = type, .l_start = lock_offset(name), .l_len = 1};
	return fcntl(site->lock, F_OFD_SETLK, &range) == 0;
}

int site_lock(struct site *site, struct error *err)
{
	auto_free char *path = mem_printf("%s/lock", site->settings.state_dir);
	const char *snapshot = site->snapshot.name;
	site->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	for (int waited_ms = LOCK_RETRY_MS;; waited_ms += LOCK_RETRY_MS) {
		bool locked = site->lock >= 0 && try_lock(site, site->box.name, F_WRLCK) &&
			      (snapshot == NULL || snapshot == site->box.name ||
			       try_lock(site, snapshot, F_RDLCK));
		if (!locked && errno != EAGAIN)
			return fail(err, E_UNAVAILABLE, "cannot lock %s: %s", path,
				    strerror(errno));
		if (!answer_is_awaited())
			return fail(err, E_UNAVAILABLE, "the server has gone");
		if (locked)
			return 0;
		if (waited_ms % LOCK_REPORT_MS == 0)
			box_report(&site->box, "waiting for an earlier action to end");
		wait_pause(LOCK_RETRY_MS, err);
	}
}
