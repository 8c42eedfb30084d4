/* A request's box, as it is on this machine. */
#pragma once

#include "backends/backend.h"

struct site {
	/* The local bubblewrap backend itself, or else unconfined_backend. */
	const struct backend *backend;
	struct backend_settings settings;
	struct box box;
	/* For "save" and "stage". For "discard" it is what the request names. Else it has no name.
	 */
	struct box snapshot;
	bool has_run; /* so its directory must be there */
	int lock;
};

/* The site borrows from `request`, and lasts as long as the process. */
int site_open(struct site *site, const json_t *request, struct error *err);
/* Waits for any earlier action on the box or the snapshot, which may be running still although its
 * server or its connection has gone. Fails if the same has happened to this one, which is then out
 * of date. */
int site_lock(struct site *site, struct error *err);
