/* A second serial port, to the virtual machine's init (guest/vm/). On the host it is two FIFOs, of
 * which QEMU holds both ends, so any server can use it.
 *
 * The host sends lines: "time MILLISECONDS" and "stop". Init writes once, just before it starts the
 * guest. Nobody reads that, so a machine has booted exactly if there is something to read. */
#pragma once

#include "backends/backend.h"

#include <sys/types.h>

/* Before each boot. */
int control_create(const struct box *box, uid_t owner, struct error *err);
/* E_TIMEOUT if it is still booting afterwards, and E_NOT_FOUND once `link` has hung up. */
int control_await_boot(const struct box *box, int link, int timeout_ms, struct error *err);
/* For a machine that was woken, whose init wrote to earlier FIFOs. */
int control_mark_booted(const struct box *box, struct error *err);
void control_send_time(const struct box *box);
/* Has a machine that has booted save its files and turn itself off, and waits a while for that. */
int control_power_off(const struct box *box, struct error *err);
/* Waits until no QEMU has the port. */
int control_await_exit(const struct box *box, struct error *err);
