/* `sandbar-remote [REQUEST]` carries out one request of the protocol in docs/backends/plugin.md, on
 * the machine where it runs and with the sandbar-guest beside it. Without the operand, it prints
 * REMOTE_GREETING and reads the request from its standard input. */
#include "backends/limits/disk.h"
#include "backends/limits/limits.h"
#include "backends/snapshots/snapshots.h"
#include "backends/ssh/records.h"
#include "backends/ssh/remote/answer.h"
#include "backends/ssh/remote/relay.h"
#include "backends/ssh/remote/site.h"
#include "backends/tool.h"
#include "backends/tree.h"
#include "base/fd.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define REQUEST_BYTES_MAX (64 * KIB)

static int check_host(const struct site *site, struct error *err)
{
	if (json_object_get(site->box.definition, "image") != NULL)
		return fail(err, E_INVALID, "sandbar-remote takes no image");
	if (site->backend == &bubblewrap_backend &&
	    tool_run(&(struct tool){.argv = ARGV("bwrap", "--version")}, err) < 0)
		return fail(err, E_UNAVAILABLE,
			    "%s. Run `sudo apt-get install bubblewrap` there, or set "
			    "options.isolation to none if that machine is itself the sandbox",
			    err->message);
	return 0;
}

/* The remedies are worded for a local sandbox. */
static int explain_limit(struct error *err)
{
	if (text_starts_with(err->message, "limits."))
		fail(err, err->code,
		     "%s. On this host, the server is options.user, and --cgroup-parent is "
		     "options.cgroup_parent",
		     err->message);
	return -1;
}

static int create(struct site *site, struct error *err)
{
	if (check_host(site, err) < 0)
		return -1;
	if (directory_create(site->box.directory, 0700) < 0)
		return fail_errno(err, "cannot create %s", site->box.directory);
	if (disk_attach(&site->box, err) < 0)
		return explain_limit(err);
	disk_release_room(&site->box);
	return site->backend->create(&site->box, err) < 0 ? explain_limit(err) : 0;
}

static int stop(struct site *site, struct error *err)
{
	return site->backend->stop(&site->box, err);
}

static int start(struct site *site, struct error *err)
{
	return stop(site, err) < 0 ? -1 : site->backend->start(&site->box, err);
}

static int connect_to_guest(struct site *site, struct error *err)
{
	int link = site->backend->connect(&site->box, err);
	if (link >= 0)
		disk_hold_room(&site->box);
	return link;
}

static int destroy(struct site *site, struct error *err)
{
	if (stop(site, err) < 0 || site->backend->destroy(&site->box, err) < 0 ||
	    disk_remove(&site->box, err) < 0)
		return -1;
	int left;
	while ((left = tree_remove_slice(site->box.directory, err)) > 0)
		box_report(&site->box, "removing its files");
	return left;
}

static int save(struct site *site, struct error *err)
{
	return snapshot_save(&site->box, &site->snapshot, err);
}

static int stage(struct site *site, struct error *err)
{
	if (check_host(site, err) < 0)
		return -1;
	if (directory_create(site->box.directory, 0700) < 0)
		return fail_errno(err, "cannot create %s", site->box.directory);
	return snapshot_stage(&site->box, &site->snapshot, err) < 0 ? explain_limit(err) : 0;
}

static int commit(struct site *site, struct error *err)
{
	return snapshot_commit(&site->box, err);
}

static int discard(struct site *site, struct error *err)
{
	return tree_remove(site->snapshot.directory, err);
}

enum trait {
	MAKES = 1 << 0, /* a box or a snapshot, which may be the first */
	ON_SNAPSHOT = 1 << 1,
	LONG_SILENT = 1 << 2, /* as while it syncs or removes many files */
};

static const struct action {
	const char *name;
	int (*run)(struct site *site, struct error *err);
	unsigned traits;
} actions[] = {
	{"create", create, MAKES},
	{"start", start, 0},
	{"connect", connect_to_guest, 0},
	{"stop", stop, 0},
	{"destroy", destroy, 0},
	{"save", save, MAKES | ON_SNAPSHOT | LONG_SILENT},
	{"stage", stage, MAKES | ON_SNAPSHOT | LONG_SILENT},
	{"commit", commit, LONG_SILENT},
	{"discard", discard, ON_SNAPSHOT | LONG_SILENT},
};

static const struct action *find_action(const char *name, struct error *err)
{
	for (size_t i = 0; i < COUNT(actions); i++)
		if (strcmp(actions[i].name, name) == 0)
			return &actions[i];
	fail(err, E_INVALID,
	     "the action must be create, start, connect, stop, destroy, save, stage, commit or "
	     "discard");
	return NULL;
}

/* A box's directory is away for a moment while it changes disks. */
static bool has_files(const struct box *box)
{
	return access(box->directory, F_OK) == 0 || disk_exists(box);
}

static int carry_out(const struct action *action, struct site *site, struct error *err)
{
	const char *directory = site->settings.state_dir;
	auto_free char *boxes = mem_printf("%s/boxes", directory);
	bool makes = (action->traits & MAKES) != 0;
	if ((action->traits & ON_SNAPSHOT) != 0 && site->snapshot.name == NULL)
		return fail(err, E_INVALID, "%s needs a \"snapshot\"", action->name);
	if (makes && site->has_run && !has_files(&site->box))
		return fail(err, E_UNAVAILABLE,
			    "its files are missing from %s; bring them back, or delete the sandbox",
			    directory);
	if (makes && directory_create(boxes, 0700) < 0)
		return fail(err, E_INVALID,
			    "cannot create %s: %s; choose another options.directory", directory,
			    strerror(errno));
	if (access(boxes, F_OK) < 0 &&
	    (errno == ENOENT || errno == ENOTDIR || (errno == EACCES && !site->has_run)))
		return fail(err, E_NOT_FOUND, "there is no sandbox in %s", directory);
	if (site_lock(site, err) < 0)
		return -1;
	disk_reattach(&site->box);
	if ((action->traits & LONG_SILENT) != 0)
		answer_keep_waiting();
	int result = action->run(site, err);
	fd_close(&site->lock);
	/* From these, it would say that nothing is left. */
	if (result < 0 && err->code == E_NOT_FOUND && action->run != connect_to_guest)
		err->code = E_UNAVAILABLE;
	return result;
}

/* Byte by byte, since the link may follow. */
static json_t *read_request(const char *operand, struct error *err)
{
	auto_buf struct buf line = {0};
	if (operand != NULL) {
		buf_append_text(&line, operand);
	} else {
		dprintf(STDOUT_FILENO, "\n" REMOTE_GREETING "\n");
		for (uint8_t byte; line.length < REQUEST_BYTES_MAX &&
				   read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n';)
			buf_append_u8(&line, byte);
	}
	return json_parse(buf_text(&line), line.length, JSON_DEPTH_DEFAULT, err);
}

int main(int argc, char **argv)
{
	static struct site site;
	struct error err;
	signal(SIGPIPE, SIG_IGN);
	auto_json json_t *request = read_request(argc > 1 ? argv[1] : NULL, &err);
	const struct action *action =
		request == NULL ? NULL : find_action(json_get_text(request, "action", ""), &err);
	int result = action == NULL || site_open(&site, request, &err) < 0
			     ? -1
			     : carry_out(action, &site, &err);
	if (result < 0) {
		answer_error(&err);
		return EXIT_FAILURE;
	}
	answer_ok();
	if (action->run == connect_to_guest)
		relay_run(result, json_get_bool(request, "heartbeat"));
	return EXIT_SUCCESS;
}
