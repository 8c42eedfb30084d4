/* The host's uids that a server run as root gives to boxes. Each stands for the same gid too.
 *
 * A claim is a symlink, in a directory that all servers on the machine share, to a `token`: a file
 * of the box's. It counts only while the uid owns the token, so neither a crash nor a deleted state
 * directory uses a uid up. */
#pragma once

#include "backends/backend.h"

#include <sys/types.h>

#define UIDS_CLAIMS "/var/lib/sandbar-uids"
/* A box's uid cannot walk through the state directory, so its own is mounted here, in a mount
 * namespace that the host never sees. Covering the claims hides nothing that it needs. */
#define UIDS_REACHABLE UIDS_CLAIMS
#define UIDS_IN_RANGE 65536U

/* Each makes the uid, or the first of the range, the token's owner. */
int uids_claim_one(const char *token, const struct backend_settings *settings, uid_t *uid,
		   struct error *err);
int uids_claim_range(const char *token, const struct backend_settings *settings, uid_t *first,
		     struct error *err);
/* Lets another box have whatever the token holds. */
void uids_release(const char *token);
