/* Chunks are compressed where that pays, and nobody can tell. */
#include "base/id.h"
#include "tests/support/build_log.h"
#include "tests/support/e2e.h"
#include "tests/support/journal.h"

#include <openssl/sha.h>
#include <sys/param.h>

#define TEXT_BYTES (600 * KIB)
#define NOISE_BYTES (300 * KIB)
#define LOG_BYTES (2 * TEXT_BYTES + NOISE_BYTES)
/* The smallest, so that one more byte is still a possible size. */
#define COMPRESSED_CHUNK                                                                           \
	" WHERE key = (SELECT key FROM chunks WHERE encoding = 1 ORDER BY size LIMIT 1)"

/* Has "p" write text, noise and text, and returns those. */
static const uint8_t *write_mixed_log(void)
{
	server_start();
	box_create();
	struct random random = {3};
	uint8_t *log = scratch_alloc(LOG_BYTES);
	build_log_fill(&random, log, LOG_BYTES);
	random_fill(&random, log + TEXT_BYTES, NOISE_BYTES);
	file_create(box_path("workspace/log"), log, LOG_BYTES);
	box_start("p", "cat log");
	wait_until(!bool_of(api_get(PROCESS("p")), "active"));
	return log;
}

E2E(compression, text_shrinks_and_any_range_reads_back)
{
	const uint8_t *log = write_mixed_log();
	require(journal_query("SELECT sum(length(data)) FROM chunks") <
		(int64_t)(NOISE_BYTES + TEXT_BYTES));
	require(journal_query("SELECT sum(size) FROM chunks WHERE encoding = 0") >=
		(int64_t)(NOISE_BYTES - 128 * KIB));
	assert_number(journal_query("SELECT log_bytes FROM totals"), LOG_BYTES);

	struct random random = {4};
	for (int round = 0; round < 40; round++) {
		size_t offset = round == 0 ? 0 : random_below(&random, LOG_BYTES);
		size_t limit = round == 0 ? LOG_BYTES : 1 + random_below(&random, 200 * KIB);
		struct reply *reply = api_get(PROCESS("p") "/output?offset=%zu&limit=%zu%s", offset,
					      limit, round % 2 == 0 ? "" : "&stream=stdout");
		assert_number(reply->body.length, MIN(limit, LOG_BYTES - offset));
		require(memcmp(reply->body.data, log + offset, reply->body.length) == 0);
	}

	uint8_t digest[SHA256_DIGEST_LENGTH];
	char hex[2 * sizeof digest + 1];
	hex_encode(hex, SHA256(log, LOG_BYTES, digest), sizeof digest);
	assert_contains(api_get("/v1/events")->text, hex);
	require(bool_of(api_get("/v1/events/verify"), "ok"));
}

E2E(compression, a_damaged_chunk_is_an_error_and_never_wrong_bytes_or_a_gap)
{
	write_mixed_log();
	static const char *const damages[] = {
		"data = substr(data, 1, length(data) - 1)",
		"data = x''",
		"size = size - 1",
		"size = size + 1",
		"size = 1 << 40",
		"size = 0",
		"encoding = 0",
		"encoding = 2",
	};
	journal_query("CREATE TABLE intact AS SELECT * FROM chunks" COMPRESSED_CHUNK);
	int64_t offset = journal_query("SELECT log_offset FROM intact");
	for (size_t i = 0; i < COUNT(damages); i++) {
		journal_query(text("UPDATE chunks SET %s" COMPRESSED_CHUNK, damages[i]));
		assert_error(api_get(PROCESS("p") "/output?offset=%lld", (long long)offset), 500,
			     "internal", "is damaged");
		require(!bool_of(api_get("/v1/events/verify"), "ok"));
		journal_query("REPLACE INTO chunks SELECT * FROM intact");
	}
	assert_number(api_get(PROCESS("p") "/output")->body.length, LOG_BYTES);
}
