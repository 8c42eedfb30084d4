/* How a chunk's bytes are stored. Offsets, sizes, limits and hashes all count the decoded bytes. */
#pragma once

#include "base/link.h"

/* The most that a chunk holds, once decoded. */
#define CHUNK_BYTES_MAX LINK_DATA_MAX

enum chunk_encoding {
	CHUNK_RAW = 0,
	CHUNK_LZ4 = 1, /* one block, with no frame */
};

struct stored_chunk {
	int64_t encoding;
	const uint8_t *bytes;
	size_t length;
};

/* The result points into `room`, or to `data` if compressing would save too little. */
struct stored_chunk chunk_encode(const uint8_t *data, size_t size, uint8_t room[CHUNK_BYTES_MAX]);
/* Appends exactly `size` bytes, or nothing if the chunk is damaged. */
bool chunk_decode(struct stored_chunk chunk, int64_t size, struct buf *out);
