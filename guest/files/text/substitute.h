/* Replacing exact text in a file's bytes. */
#pragma once

#include "guest/files/text/document.h"

/* The most that a file may hold, before an edit and after it. */
#define EDIT_BYTES_MAX (64 * MIB)

struct substitution {
	const char *old_text;
	const char *new_text;
	bool everywhere;
	/* These are set by a success. */
	size_t count;
	size_t first_line;
};

/* Appends the document's bytes with the change made. Its `bytes` are all that must be set. */
int substitute(struct document *document, struct substitution *change, struct buf *out,
	       struct error *err);
