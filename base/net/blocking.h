/* Work that may never return, such as a name look-up or a read from a terminal. */
#pragma once

#include "base/net/loop.h"

/* Like loop_offload, but on a thread of its own, so that stuck work holds up neither other work
 * nor the program's exit. */
void blocking_run(loop_fn *work, loop_fn *done, void *context);
