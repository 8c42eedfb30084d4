/* The record of a box's two host processes, by which any later server can end them. It is one line:
 * the guest's pid and start time, bubblewrap's pid and start time, and the host's boot id. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum recorded_process {
	RECORDED_GUEST,
	RECORDED_BUBBLEWRAP,
};

/* E_NOT_FOUND means that one of the processes is gone already. */
int record_write(const char *directory, pid_t guest, pid_t bubblewrap, struct error *err);
/* Sets *pidfd to the recorded process if that very process is still running, and else to -1. */
int record_open(const char *directory, enum recorded_process which, int *pidfd, struct error *err);
void record_remove(const char *directory);
