/* Server-sent events. */
#pragma once

#include "tests/support/api.h"

#define ACCEPT_EVENTS "Accept: text/event-stream"

/* The events in a reply, as a reply whose JSON is [{event, id?, data}]. An event of type "output"
 * also has its decoded bytes added to `output`, which may be NULL. */
struct reply *sse_parse(const struct reply *reply, struct buf *output);
/* Their types, such as "output exit end". A run of one type is named once. */
const char *sse_types(const struct reply *events);
