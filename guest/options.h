/* How a guest is told where its link and its spool are. docs/link.md lists the options. */
#pragma once

#include "base/error.h"

struct guest_options {
	int listen_fd; /* -1 if the link comes over a serial line */
	bool in_pod;   /* see guest/pod/door.h */
	int serial_fd;
	int spool_fd;
	uint64_t spool_bytes;
};

/* Also opens what the options name by path, and puts the limits into effect. */
int options_read(int argc, char **argv, struct guest_options *options, struct error *err);
