/* A log's SHA-256, under way. Its state is stored with each chunk, so that hashing goes on after a
 * restart, and checking goes on after a gap. */
#pragma once

#include "base/trail/chain.h"

#include <openssl/sha.h>

struct db;

struct log_hash {
	SHA256_CTX state;
};

/* The eight words, and the bytes since the last whole block. */
struct saved_hash {
	uint8_t bytes[SHA256_DIGEST_LENGTH + SHA256_CBLOCK];
	size_t length;
};

void log_hash_add(struct log_hash *hash, const void *data, size_t length);
struct saved_hash log_hash_save(const struct log_hash *hash);
/* The state at the start, at the end of a chunk or at the end of the gap. If the journal has none
 * for that offset, it returns false and gives the state at the start. */
bool log_hash_at(struct db *db, int64_t process, uint64_t offset, struct log_hash *hash);
/* The SHA-256 of the log's first `length` bytes, on the same terms. */
bool log_sha256(struct db *db, int64_t process, uint64_t length, char hex[CHAIN_HASH_SIZE]);
