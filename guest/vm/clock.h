/* Keeps a virtual machine's clock with the host's, also when the host has slept. */
#pragma once

#include "base/error.h"

/* From now on, follows the hardware clock, which never stops but tells only whole seconds. */
int vm_clock_start(struct error *err);
/* Takes the host's word for the time, in milliseconds since 1970. */
void vm_clock_set(int64_t host_ms);
