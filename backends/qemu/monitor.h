/* QEMU's monitor (QMP). It serves one connection at a time, and is trusted no more than the guest.
 */
#pragma once

#include "backends/backend.h"

struct monitor {
	int fd;
	struct buf input;
	int64_t last_id;
	json_t *result; /* of the latest command */
};

/* For QEMU to take. */
int monitor_listen(const struct box *box, struct error *err);
/* In this and the rest, E_NOT_FOUND means that QEMU has ended, and nothing else does. */
int monitor_open(const struct box *box, struct monitor *monitor, struct error *err);
/* Takes `arguments`, which may be NULL. */
int monitor_run(struct monitor *monitor, const char *command, json_t *arguments, struct error *err);
/* Gives QEMU a copy of `fd`, for a later command to name. */
int monitor_give(struct monitor *monitor, int fd, const char *name, struct error *err);
/* Repeats a query until `is_done` holds for its result. */
int monitor_await(struct monitor *monitor, const char *query, bool (*is_done)(const json_t *result),
		  struct error *err);
void monitor_close(struct monitor *monitor);

#define MONITOR_CLOSED                                                                             \
	{                                                                                          \
		.fd = -1                                                                           \
	}
#define auto_monitor __attribute__((cleanup(monitor_close)))
