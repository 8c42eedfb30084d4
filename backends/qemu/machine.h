/* The virtual machine that a definition asks for. */
#pragma once

#include "backends/backend.h"

#define QEMU "qemu-system-x86_64"
#define QEMU_PACKAGE "qemu-system-x86"
#define KVM_DEVICE "/dev/kvm"

struct machine {
	const char *kernel;
	const char *accelerator; /* "auto", "kvm" or "tcg" */
	int64_t memory_mb;
	int vcpus;
	bool shares_a_cpu; /* the limit is no whole number, so the host must throttle QEMU */
	int64_t pids;
	int64_t disk_mb; /* beyond the image */
	int boot_timeout_ms;
};

/* The backend's `check`. */
int machine_check(const json_t *definition, struct error *err);
/* Of a definition that passed it. The result borrows its text. */
struct machine machine_of(const json_t *definition);
