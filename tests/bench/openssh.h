/* A real OpenSSH on loopback, with its default ciphers, and keys and an account of its own. */
#pragma once

/* Returns the path of a file for `ssh -F`, in which host "box" is this server. The account's home
 * is rig.workspace. The server ends with the rig. The caller frees the path. */
char *openssh_start(void);
