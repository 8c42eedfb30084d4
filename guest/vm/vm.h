#pragma once

/* `sandbar-guest --vm-init` is a virtual machine's init, in the initramfs that backends/qemu/
 * makes. It mounts the disk and starts the guest as PID 1 of a namespace, in which the workload
 * cannot see or signal it. When the guest ends, it writes everything to the disk and turns the
 * machine off.
 *
 * backends/qemu/control.h has what it says to the host, and hears from it. */
int vm_init_main(char **operands);
