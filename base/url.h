/* Percent-encoding. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

/* Escapes all but unreserved characters, so the result is safe in a path segment or a query. */
void url_encode(struct buf *out, const char *text);
/* In a query, "+" is a space. Returns -1 for a broken escape or a NUL. */
int url_decode(struct buf *out, const char *text, size_t length, bool in_query);
