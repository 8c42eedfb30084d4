/* From the server-sent events of watchFiles to E2B's FilesystemEvents. */
#pragma once

#include "sessions/call.h"

/* A zeroed one is ready. */
struct changes {
	struct buf text;
	char *directory; /* set once the watch is ready */
};

json_t *changes_arguments(const json_t *message);
/* Appends to `events`. A failure ends the watch. */
int changes_read(struct changes *changes, const struct piece *piece, json_t *events,
		 struct error *err);
void changes_free(struct changes *changes);
