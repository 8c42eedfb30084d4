/* Booting a guest under bubblewrap, such that none ever runs unrecorded.
 *
 * Bubblewrap reports the guest's pid and then stops at a gate: a socket from which it reads the
 * last of the sandbox's files. The gate opens once the pid is on record. Our end holds an unread
 * byte until then, so if we die, bubblewrap's read fails and it gives up. (Its --block-fd would
 * carry on.) */
#pragma once

#include "backends/backend.h"

box_action launch_guest;
/* The guest only shows that it can run, and exits. */
box_action launch_trial;
