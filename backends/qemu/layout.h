/* What a box's directory holds, besides what backends/box_files.h names. */
#pragma once

/* Hard links into the cache, so that the box needs neither it nor what it was made from. */
#define VM_KERNEL "vmlinuz"
#define VM_MODULES "modules.cpio"
#define VM_BASE_DISK "base.ext4"
/* What differs from the base disk. */
#define VM_DISK "disk.qcow2"
/* Made for each boot. */
#define VM_INITRAMFS "initramfs"
/* QEMU adds ".in" and ".out", for two FIFOs. See control.h. */
#define VM_CONTROL "control"
/* Only under root, for confinement.h: an empty file that the box's uid owns, and mount points. */
#define VM_OWNER "owner"
#define VM_GUEST "guest"
#define VM_DEVICES "devices"
