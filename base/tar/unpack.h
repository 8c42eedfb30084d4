/* Unpacks a tar archive that arrives in pieces. The archive may be hostile: nothing outside the
 * directory is touched. Each file appears whole or not at all. Times and permissions are kept, but
 * not owners, set-id bits, FIFOs or devices. */
#pragma once

#include "base/error.h"

/* The name of a file that is still being written, beside its final place. */
#define TEMPORARY_PREFIX ".sandbar-"
#define TEMPORARY_DIGITS 16

struct tar_unpacker;

struct tar_totals {
	uint64_t entries;
	uint64_t bytes;
	uint64_t skipped;
};

/* Makes the directory if it is missing. Unless `only` is NULL, the archive must hold just a file or
 * a directory of that name, which has to outlast the unpacker. */
struct tar_unpacker *tar_unpacker_new(const char *directory, const char *only, struct error *err);
/* Removes a file that is not whole. Safe with a pointer to NULL, which is what it leaves. */
void tar_unpacker_free(struct tar_unpacker **unpacker);
#define auto_tar_unpacker __attribute__((cleanup(tar_unpacker_free)))

/* Pieces may be cut anywhere. After a failure, the unpacker can only be freed. */
int tar_unpack(struct tar_unpacker *unpacker, const void *data, size_t length, struct error *err);
/* Fails if the archive was cut short. `totals` may be NULL. */
int tar_unpack_end(struct tar_unpacker *unpacker, struct tar_totals *totals, struct error *err);
