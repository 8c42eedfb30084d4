/* EVP cannot save or restore a state. */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "sessions/store/log_hash.h"

#include "sessions/store/db.h"

#include <endian.h>
#include <string.h>

void log_hash_add(struct log_hash *hash, const void *data, size_t length)
{
	SHA256_Update(&hash->state, data, length);
}

struct saved_hash log_hash_save(const struct log_hash *hash)
{
	struct saved_hash saved = {.length = SHA256_DIGEST_LENGTH + hash->state.num};
	for (size_t i = 0; i < COUNT(hash->state.h); i++) {
		uint32_t word = htobe32(hash->state.h[i]);
		memcpy(saved.bytes + i * sizeof word, &word, sizeof word);
	}
	memcpy(saved.bytes + SHA256_DIGEST_LENGTH, hash->state.data, hash->state.num);
	return saved;
}

static bool restore(struct log_hash *hash, uint64_t offset, const uint8_t *saved, size_t length)
{
	size_t partial = offset % SHA256_CBLOCK;
	if (length != SHA256_DIGEST_LENGTH + partial)
		return false;
	for (size_t i = 0; i < COUNT(hash->state.h); i++)
		hash->state.h[i] = load_u32(saved + i * sizeof(uint32_t));
	uint64_t bits = (offset - partial) * 8;
	hash->state.Nl = (uint32_t)bits;
	hash->state.Nh = (uint32_t)(bits >> 32);
	log_hash_add(hash, saved + SHA256_DIGEST_LENGTH, partial);
	return true;
}

bool log_hash_at(struct db *db, int64_t process, uint64_t offset, struct log_hash *hash)
{
	SHA256_Init(&hash->state);
	if (offset == 0)
		return true;
	sqlite3_stmt *row = db_query(
		db,
		"SELECT iif(gap_to = ?2, gap_hash, (SELECT iif(log_offset + size = ?2, hash, NULL)"
		" FROM chunks WHERE process = ?1 AND log_offset < ?2 ORDER BY log_offset DESC"
		" LIMIT 1)) FROM processes WHERE key = ?1",
		DB_INT(process), DB_INT(offset));
	if (!db_next(db, row))
		return false;
	const uint8_t *saved = sqlite3_column_blob(row, 0);
	bool found = restore(hash, offset, saved, (size_t)sqlite3_column_bytes(row, 0));
	sqlite3_reset(row);
	return found;
}

bool log_sha256(struct db *db, int64_t process, uint64_t length, char hex[CHAIN_HASH_SIZE])
{
	struct log_hash hash;
	uint8_t bytes[SHA256_DIGEST_LENGTH];
	bool found = log_hash_at(db, process, length, &hash);
	SHA256_Final(bytes, &hash.state);
	hex_encode(hex, bytes, sizeof bytes);
	return found;
}
