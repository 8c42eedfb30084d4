/* A range could cut a secret into pieces too small to recognise. So the host is asked for a margin
 * around it, which is dropped once the reply is redacted. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

struct range {
	bool asked;
	uint64_t first, last;
	uint64_t suffix; /* instead, this many bytes at the end */

	/* Of the reply's body, after range_narrow. */
	bool narrowed;
	uint64_t to_skip, to_keep;
};

/* Appends the Range header to send, if `header` (optional) asks for a single range. */
void range_widen(struct range *range, const char *header, size_t margin, struct buf *out);
/* Takes a 206's Content-Range, and appends the header for the client. Returns the status for it:
 * 206, 416, or 0 if that is no single range. */
int range_narrow(struct range *range, const char *content_range, struct buf *out);
/* Leaves what the client asked for, of the body's next bytes. */
void range_trim(struct range *range, struct buf *body);
