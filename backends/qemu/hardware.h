/* What a machine is made of, as arguments for QEMU that name no file. They are saved at each boot,
 * since an image of the memory loads only into the same hardware, whatever a later server would
 * choose. */
#pragma once

#include "backends/qemu/machine.h"
#include "backends/qemu/monitor.h"

int hardware_choose(const struct box *box, const struct machine *machine, bool with_kvm,
		    struct error *err);
/* Notes which version of the board QEMU took, for a later QEMU to imitate. */
int hardware_pin(const struct box *box, struct monitor *monitor, struct error *err);
/* An array of arguments. They expect the drive of layers.h, and the character devices "console",
 * "link" and "control". */
json_t *hardware_arguments(const struct box *box, bool *with_kvm, struct error *err);
