/* A backend provides a box with a guest in it, and a byte stream to that guest. Nothing else.
 *
 * Every function returns at once and calls its callback exactly once, later, from the loop. The
 * caller keeps the box valid until then, and runs one function at a time on a box. A backend keeps
 * no state in memory that a new server would need: boxes outlive the server. */
#pragma once

#include "backends/mounts/shares.h"
#include "base/json.h"

struct backend_settings {
	const char *state_dir; /* absolute */
	const char *guest_path;
	uint64_t spool_bytes; /* the cap on each guest's spool file */
	/* A server run as root gives each box a uid of its own from this range. */
	uint32_t first_uid;
	uint32_t uid_count;
};

struct box {
	const struct backend_settings *settings;
	const char *name; /* short, made by the server, and never reused */
	const char *hostname;
	/* As the API took it. It never changes, so any thread may read it. NULL in a probe. */
	const json_t *definition;
};

/* `err` is NULL on success. */
typedef void backend_done_fn(void *context, const struct error *err);
/* Takes `fd`, a connected stream socket; it is -1 if `err` is set. */
typedef void backend_connected_fn(void *context, int fd, const struct error *err);

struct backend {
	const char *name;
	const char *const *capabilities; /* ends with NULL */
	const struct interior *interior;

	/* Finds out whether a box can run here. The error says why not, and how to fix it. */
	void (*probe)(const struct backend_settings *settings, backend_done_fn *done,
		      void *context);
	/* Makes the box's storage. Keeps what is there, and completes what a crash left half made.
	 */
	void (*create)(const struct box *box, backend_done_fn *done, void *context);
	/* Boots a new guest in a created box that has none. Success means that `connect` may
	 * follow. */
	void (*start)(const struct box *box, backend_done_fn *done, void *context);
	/* E_NOT_FOUND means that no guest is running, for certain; its message says what is known
	 * of why. Any other error may pass. */
	void (*connect)(const struct box *box, backend_connected_fn *done, void *context);
	/* Ends every process in the box, and waits until they are gone. Fine if none runs. */
	void (*stop)(const struct box *box, backend_done_fn *done, void *context);
	/* Stops the box and removes all of it. Fine if part or all of it is missing. */
	void (*destroy)(const struct box *box, backend_done_fn *done, void *context);
};

/* Ends with NULL. The first is the default. */
extern const struct backend *const backends[];

const struct backend *backend_find(const char *name);
