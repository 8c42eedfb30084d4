/* Bytes on their way between descriptors that do not block, in a thread that pumps a link. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <sys/types.h>

/* No more is read for a queue that holds this much. */
#define QUEUE_FULL (256 * KIB)

/* Each reads or writes once, and returns false at the end or on an error. */
bool queue_fill(int fd, struct buf *queue);
bool queue_flush(int fd, struct buf *queue);
/* The same verdict on what a read or a write has just returned. */
bool queue_may_go_on(ssize_t moved);
