#pragma once

#include "base/buf.h"

/* With padding, on one line. */
void base64_append(struct buf *out, const void *bytes, size_t length);
