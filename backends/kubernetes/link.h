/* The link, as the standard input and output of `sandbar-guest --relay`, run through the exec API.
 * A thread pumps it to a socket pair. */
#pragma once

#include "backends/backend.h"

/* The backend's `connect`. */
box_action pod_connect;
