/* What the kubernetes backend and the guest in a pod must agree on. */
#pragma once

/* Where the init container leaves the guest. The sandbox's container mounts it read-only. */
#define POD_TOOLS "/.sandbar"
#define POD_GUEST POD_TOOLS "/sandbar-guest"
/* A directory of the volume, for the lock of the guest that uses it. */
#define POD_LOCK "/.sandbar-lock"
#define POD_SSH_CONFIG "ssh.conf"
/* The relay writes a byte to its standard error this often. */
#define POD_BEAT_MS 5000
