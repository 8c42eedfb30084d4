/* What a box's directory holds, besides what backends/box_files.h names. */
#pragma once

/* A directory with all that a boot needs, and so all that a snapshot has: the disk's layers
 * (layers.h) and the four files below. Only the top layer ever changes. The rest are hard links,
 * into a cache or shared with snapshots and forks, so each lasts as long as anybody needs it. */
#define VM_FILES "files"
#define VM_KERNEL "vmlinuz"
#define VM_MODULES "modules.cpio"
#define VM_BASE_DISK "base.ext4"
#define VM_ENVIRONMENT "environment.json"
/* A snapshot's files on their way to that place: staged, and then committed. */
#define VM_STAGED "files.staged"
#define VM_COMMITTED "files.committed"

/* Made for each boot, and kept for waking. */
#define VM_INITRAMFS "initramfs"
#define VM_HARDWARE "hardware.json"
/* While it exists, no QEMU may run the machine. See memory.h. */
#define VM_MEMORY "memory"
/* Added to the name of something that is not whole yet. */
#define VM_PARTIAL ".partial"

/* QEMU adds ".in" and ".out", for two FIFOs. See control.h. */
#define VM_CONTROL "control"
/* A listening socket. See monitor.h. */
#define VM_MONITOR "monitor"
/* Only under root, for confinement.h: an empty file that the box's uid owns, and mount points. */
#define VM_OWNER "owner"
#define VM_GUEST "guest"
#define VM_DEVICES "devices"
