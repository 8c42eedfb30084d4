/* Starting and ending QEMU. */
#pragma once

#include "backends/backend.h"

box_action vm_start;
box_action vm_stop;
/* With no chance for the machine to save its files. */
box_action vm_kill;
