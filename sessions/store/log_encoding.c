#include "sessions/store/log_encoding.h"

#include <lz4.h>

/* A smaller chunk shares its page with others, so compressing it would not spare a write. */
#define COMPRESS_BYTES_MIN KIB
/* A tenth faster than the default, for a twentieth more bytes. */
#define ACCELERATION 4

struct stored_chunk chunk_encode(const uint8_t *data, size_t size, uint8_t room[CHUNK_BYTES_MAX])
{
	/* LZ4 takes ever longer strides while it finds no match, so noise costs next to nothing. */
	int length = size < COMPRESS_BYTES_MIN
			     ? 0
			     : LZ4_compress_fast((const char *)data, (char *)room, (int)size,
						 (int)(size - size / 8), ACCELERATION);
	return length > 0 ? (struct stored_chunk){CHUNK_LZ4, room, (size_t)length}
			  : (struct stored_chunk){CHUNK_RAW, data, size};
}

bool chunk_decode(struct stored_chunk chunk, int64_t size, struct buf *out)
{
	if (size <= 0 || size > (int64_t)CHUNK_BYTES_MAX || chunk.length > (size_t)size)
		return false;
	if (chunk.encoding == CHUNK_RAW && chunk.length == (size_t)size) {
		buf_append(out, chunk.bytes, chunk.length);
		return true;
	}
	if (chunk.encoding != CHUNK_LZ4 ||
	    LZ4_decompress_safe((const char *)chunk.bytes, (char *)buf_reserve(out, (size_t)size),
				(int)chunk.length, (int)size) != size)
		return false;
	out->length += (size_t)size;
	return true;
}
