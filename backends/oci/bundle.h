/* The bundle: the configuration that decides all that a sandbox sees, and the files it names. */
#pragma once

#include "backends/bubblewrap/identity.h"
#include "backends/holder.h"
#include "backends/oci/runtime.h"

/* In the box's directory. */
#define BOX_BUNDLE "bundle"
/* The runtime's own state. It is in memory, and seen only in the box's enclosure. */
#define BOX_RUNTIME_STATE BOX_BUNDLE "/state"

/* What the guest gets from a runtime that passes descriptors, after the listening socket. */
enum passed_fd {
	PASSED_SPOOL,
	PASSED_OOM_COUNTER,
	PASSED_COUNT,
};

/* For a stopped box, whose identity has its root and shares. */
int bundle_write(const struct box *box, const struct runtime *runtime,
		 const struct identity *identity, struct error *err);
/* The same before a wake: the bundle stays the one that the box booted with. */
int bundle_renew(const struct identity *identity, struct error *err);
