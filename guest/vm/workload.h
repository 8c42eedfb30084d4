/* Starting the guest proper in a virtual machine. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

/* Starts it with `link` as its serial line, as PID 1 of a namespace, under the settings' `env`,
 * `pids` and `spool_bytes`. The caller can start no other process afterwards. */
pid_t workload_start(const json_t *settings, int link, struct error *err);
