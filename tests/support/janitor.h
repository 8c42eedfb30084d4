/* Cleans up after a run, however it ends. */
#pragma once

#include <sys/types.h>

/* Starts a process that waits until this one ends, or calls janitor_finish. It then kills whatever
 * runs from `directory`, which must have a unique name, and removes it with its mounts and its
 * sandboxes' cgroups. */
void janitor_start(const char *directory);
/* Returns once that is done. */
void janitor_finish(void);

/* Sends the signal to each process that runs from `directory`: its standard error is a file in
 * there, or its /workspace is. Returns their number. Signal 0 only counts. */
size_t signal_processes_of(const char *directory, int signal_number);
size_t visit_processes_of(const char *directory, void (*visit)(pid_t pid, void *context),
			  void *context);
