/* Telling a kill for lack of memory from any other SIGKILL. The kernel names no victim, but counts
 * them. So a death is put down to memory if it can claim a kill that is recent, came after the
 * process started, and has explained no other death. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Uses the counter at `fd`, which may be -1. Failing that it looks for one that counts for this
 * sandbox alone: a container's cgroup, or the kernel's own if the sandbox is the machine. */
void oom_init(int fd);
/* Call when a process starts, and give the result to oom_end when it has exited. */
uint64_t oom_begin(void);
/* `suspect` means that a SIGKILL of unknown origin ended it. Returns whether memory was why. */
bool oom_end(uint64_t begun, bool suspect);
