/* The holder's part in saving a sandbox's memory. The engine ends the sandbox as it saves it, so
 * the outcome must be recorded by a process that does not die with the server. */
#pragma once

/* Each connection to the listening socket at `fd` runs `argv`, which writes into DIRECTORY/new. If
 * it succeeds, that is synced and renamed to DIRECTORY/image, and the holder exits. Either way the
 * connection is then closed. */
void saver_start(int fd, const char *directory, char **argv);
