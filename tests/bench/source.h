/* What the measurements of output have a sandbox write: a file in its workspace, over and over. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

#define SOURCE_BYTES (32 * MIB)

extern uint8_t source[SOURCE_BYTES];

/* Each fills `source`, and the file of that name in the workspace of "box". */
void source_prepare_noise(void);
void source_prepare_log(void);
/* `bytes`, or with --divide fewer. Always a multiple of SOURCE_BYTES. */
size_t source_scaled(size_t bytes);
/* Shell text that writes `bytes` of it, from that workspace. The caller frees it. */
char *source_command(size_t bytes);
/* Whether these are the bytes that the command writes at `offset`. */
bool source_matches(uint64_t offset, const uint8_t *data, size_t length);

/* Returns the path of a process that is ready to write. The caller frees it. */
char *writer_start(size_t bytes);
void writer_release(const char *process);
/* Lets it write, and returns the seconds until its exit, and so all its output, is committed. */
double writer_run(const char *process, size_t bytes);
/* So that a round does not pay for the writes that the one before left to the kernel. */
void settle_disk(void);
