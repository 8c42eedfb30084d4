/* What the rig's server and its sandboxes take up. */
#pragma once

#include <stddef.h>

/* A line such as "VmRSS:" of the server's /proc/PID/status. */
double server_memory_mib(const char *field);
size_t server_descriptors(void);

/* The blocks that the state directory uses. */
struct disk_use {
	double journal_mib; /* SQLite's main file */
	double wal_mib;
	double rest_mib;
};

struct disk_use disk_use(void);

/* Every process of every sandbox, with what starts and contains it. */
size_t sandbox_processes(void);
double sandbox_pss_mib(void);
