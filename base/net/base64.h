#pragma once

#include "base/buf.h"

/* With padding, on one line. */
void base64_append(struct buf *out, const void *bytes, size_t length);
/* Appends the bytes, or returns false. It needs the padding, and skips line breaks. */
bool base64_decode(struct buf *out, const char *text, size_t length);
