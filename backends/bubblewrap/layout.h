/* What a box's directory holds, besides what backends/box_files.h names. */
#pragma once

/* The sandbox's own directories. The owner of the first is the box's uid. */
#define BOX_WORKSPACE "workspace"
#define BOX_HOME "home"
#define BOX_TMP "tmp"
/* Unlinked as soon as it is open. */
#define BOX_SPOOL "spool"
/* An empty file, where a server run as root mounts the guest. See identity.h. */
#define BOX_GUEST "guest"
/* An empty directory, where it mounts what the box shares with the host, likewise. */
#define BOX_SHARES "shares"
