/* Reading server-sent events. The server puts each event's data on one line. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

/* A zeroed one is ready. Append to `input`, and bound it. */
struct event_reader {
	struct buf input;
	size_t searched; /* this much of it holds no newline */
};

/* Points `data` at the next event's, until `input` next grows. False if there is no whole one. */
bool event_next(struct event_reader *reader, const uint8_t **data, size_t *length);
