/* Giving a journal a long past, without running it. */
#pragma once

#include "base/id.h"

#include <stddef.h>

/* Copies the journal's one process `count` times, with its chunks and audit events. The copied
 * events keep their hashes, so the trail no longer verifies. No server may be running. */
void past_fill(const char *state_directory, size_t count);
/* Of a copy, from 1. Like the server's own ids, these are in no order. */
void past_id(char id[ID_SIZE], size_t number);
