/* A backend provides a box with a guest in it, and a byte stream to that guest. Nothing else.
 *
 * Its actions are plain blocking code: backend_run gives each a thread, one at a time on a box.
 * They wait only through backends/wait.h, so that the server can leave at any time. Each may be cut
 * off at any point and is then run again, or followed by `stop` or `destroy`. A backend keeps no
 * state in memory that a new server would need: boxes outlive the server. */
#pragma once

#include "backends/mounts/shares.h"
#include "base/json.h"

#define BOX_PROGRESS_SIZE 200

struct backend_settings {
	const char *state_dir; /* absolute */
	const char *guest_path;
	uint64_t spool_bytes; /* the cap on each guest's spool file */
	/* A server run as root gives each box a uid of its own from this range. */
	uint32_t first_uid;
	uint32_t uid_count;
	const char *cgroup_parent; /* NULL for the server's own */
};

struct box {
	const struct backend_settings *settings;
	const char *name; /* short, made by the server, and never reused */
	const char *hostname;
	/* The box's own, in the state directory. It exists from just before `create` until just
	 * after `destroy`, which need not empty it. */
	char *directory;
	/* Its settings, without later changes. Any thread may read them. */
	const json_t *definition;
	char progress[BOX_PROGRESS_SIZE]; /* only through the functions below */
};

/* Returns -1 after filling `err`. */
typedef int box_action(const struct box *box, struct error *err);

/* A snapshot is a box that never runs. It has the definition of the box that it was taken from. */
typedef int snapshot_action(const struct box *box, const struct box *snapshot, struct error *err);

struct backend {
	const char *name;
	const char *const *capabilities; /* ends with NULL */
	const struct interior *interior;
	bool keeps_files_here; /* all that a sandbox can write is in the box's directory */

	/* On the loop, so it touches no file: refuses an image, options, mounts, tools or limits
	 * that this backend cannot honour. */
	int (*check)(const json_t *definition, struct error *err);
	/* Finds out whether a box can run here. The error says why not, and how to fix it. The box
	 * is for a trial: its definition is NULL, and is destroyed before and after. */
	box_action *probe;
	/* Makes the box's storage, before each boot. Keeps what is there, and completes what a
	 * crash left half made. E_INVALID, E_FORBIDDEN and E_NOT_FOUND blame the definition. */
	box_action *create;
	/* Boots a new guest in a box that is created and stopped. Then `connect` may follow. */
	box_action *start;
	/* Returns a connected stream socket. E_NOT_FOUND means that no guest is running, for
	 * certain; its message says what is known of why. Any other error may pass. */
	box_action *connect;
	/* Ends every process in the box, and waits until they are gone. Fine if none runs. */
	box_action *stop;
	/* Removes what a stopped box has outside its directory, and any mount in it. Fine if part
	 * or all of that is missing. */
	box_action *destroy;

	/* Optional. Gives a running box its definition's memory_mb and cpus, which are at most
	 * those that it was started with. */
	box_action *tighten;

	/* Optional, with the next two. On the loop: whether such a box's memory can be saved. */
	bool (*saves_memory)(const json_t *definition);
	/* Saves the memory of a box whose workload is frozen and whose link is closed, and ends its
	 * processes. Fine if that is done already. After a failure the box runs on, if it can.
	 * `stop` discards the image. */
	box_action *hibernate;
	/* Continues from the image and then deletes it, so that it is used once. Fine if the box
	 * runs already. E_NOT_FOUND means that the memory is lost; other errors keep the image. */
	box_action *wake;

	/* Optional, with the next three. Copies the files of a box, which is stopped, hibernating
	 * or frozen with its writes synced, into a new snapshot. Never the memory or the spool. */
	snapshot_action *save;
	/* Puts a copy of the snapshot beside the box's files, in place of any earlier one. The box
	 * may be running, or may never have been created. `create` discards such a copy. */
	snapshot_action *stage;
	/* Replaces the files of a stopped box with the staged copy. Fine if that is done already.
	 */
	box_action *commit;
	/* Removes what a snapshot, or part of one, has outside its directory. Boxes that were made
	 * from it go on working. */
	box_action *discard;
};

extern const struct backend bubblewrap_backend, oci_backend, docker_backend, qemu_backend,
	ssh_backend, kubernetes_backend, plugin_backend;
/* Ends with NULL. The first is the default. */
extern const struct backend *const backends[];

const struct backend *backend_find(const char *name);

/* Says what a slow action is doing, for people. It lasts until the action ends. */
void box_report(const struct box *box, const char *format, ...) PRINTF(2, 3);
/* NULL if there is none. */
json_t *box_progress(const struct box *box);
