/* What is uploaded to a host: sandbar-guest and sandbar-remote, one after the other. */
#pragma once

#include "backends/backend.h"

#define BUILD_NAME_BYTES 12

struct build {
	char name[2 * BUILD_NAME_BYTES + 1]; /* hex digits of a digest of both */
	size_t size;
	size_t guest_size;
};

int build_read(const struct backend_settings *settings, struct build *build, struct buf *content,
	       struct error *err);
/* Reads the programs again only if one has been replaced. */
int build_identify(const struct backend_settings *settings, struct build *build, struct error *err);
