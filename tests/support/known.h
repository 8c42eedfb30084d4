/* An endless, incompressible sequence of bytes, any part of which can be checked on its own. */
#pragma once

#include "tests/support/scratch.h"

void known_append(struct buf *out, uint64_t offset, size_t length);
/* Writes the sequence's first `length` bytes. */
void known_file_create(const char *path, size_t length);

#define assert_known(data, offset, length) check_known(HERE, data, offset, length)
void check_known(const char *place, const void *data, uint64_t offset, size_t length);
