/* Signals travel by name, since their numbers differ between machines. */
#pragma once

/* Takes "TERM" or "SIGTERM", in either case. Returns -1 for an unknown name. */
int signal_from_name(const char *name);
/* Such as "TERM", or NULL for a signal with no name. */
const char *signal_name(int number);
