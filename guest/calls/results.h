/* The results of keyed calls, kept until the server has them on disk. */
#pragma once

#include "base/buf.h"

/* The payload of the RESULT frame, or NULL. */
const struct buf *results_find(const char *key);
/* The key must be new. When too many are kept, the oldest goes. */
void results_keep(const char *key, struct buf payload);
void results_forget(const void *key, size_t length);
