/* Telling someone whose text is not in a file where to look. */
#pragma once

#include "base/buf.h"

/* Counted from 1. */
size_t line_number_at(const struct buf *text, size_t offset);
/* Appends a phrase that quotes the line of `text` nearest to `wanted`. Both are UTF-8. Its time is
 * linear in their lengths, but for a logarithm. */
void describe_nearest(struct buf *out, const struct buf *text, const char *wanted);
