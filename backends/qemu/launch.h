/* Starting and ending QEMU. */
#pragma once

#include "backends/backend.h"

box_action vm_start;
/* A paused QEMU with the hardware of the last boot, which waits for an image of the memory. It
 * returns before QEMU is up. */
box_action vm_start_empty;
/* With no chance for the machine to save its files. */
box_action vm_kill;
