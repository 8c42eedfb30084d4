/* What QEMU and its holder run as. Under an ordinary user it is that user. Under root it is a uid
 * of the box's own, with no network, which may write to the box's disk and to nothing else of it.
 */
#pragma once

#include "backends/limits/limits.h"
#include "backends/qemu/machine.h"

#include <sys/types.h>

struct confinement {
	const struct box *box;
	uid_t uid;
	struct cgroups cgroups;
	dev_t kvm; /* the caller sets it, for a machine that needs that device */
	/* The box's directory and the guest, as a process finds them after confinement_enter. */
	const char *directory;
	const char *guest_path;
};

/* Claims a uid unless the box has one. Harmless to repeat. */
int confinement_open(const struct box *box, const struct machine *machine,
		     struct confinement *confinement, struct error *err);
/* A `prepare` function for spawn, taking a struct confinement. */
const char *confinement_enter(void *context);
void confinement_close(struct confinement *confinement);
/* Lets another box have the uid. */
void confinement_release(const struct box *box);

#define auto_confinement __attribute__((cleanup(confinement_close)))
