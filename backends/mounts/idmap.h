/* For a server run as root, whose sandboxes have uids of their own. */
#pragma once

#include "backends/mounts/shares.h"

#include <sys/types.h>

/* Replaces each share's descriptor with a mount that is attached nowhere yet, in which the files of
 * the share's owner are `uid`'s, and what `uid` creates is the owner's. Where the system cannot do
 * that, a read-only share that everyone may read keeps its owners, and any other is an error. */
int idmap_shares(struct shares *shares, uid_t uid, struct error *err);
/* Mounts such a descriptor. Async-signal-safe; fails with -1 and errno. */
int idmap_attach(int tree, const char *path);

/* These give a descriptor, or -1 and errno. A new user namespace with these maps: */
int idmap_namespace(const char *uid_map, const char *gid_map);
/* A read-only mount, attached nowhere yet, whose ids on disk count as those inside `namespace`: */
int idmap_directory(const char *path, int namespace);
/* Moves this process, which has one thread, into a new user namespace that maps its own ids. */
int idmap_enter_own(const char *uid_map, const char *gid_map);
