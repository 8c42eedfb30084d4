/* The one buffer: bytes are added at the back and taken from the front. Its owner bounds it. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

/* A zeroed buf is empty and ready. */
struct buf {
	uint8_t *data; /* the first unconsumed byte; NULL until something is added */
	size_t length;
	uint8_t *memory;
	size_t capacity;
};

void buf_append(struct buf *buf, const void *data, size_t length);
void buf_append_text(struct buf *buf, const char *text);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF(2, 3);
/* As one word of shell text, in single quotes. */
void buf_append_quoted(struct buf *buf, const char *text);

/* Integers are big-endian. */
void buf_append_u8(struct buf *buf, uint8_t value);
void buf_append_u32(struct buf *buf, uint32_t value);
void buf_append_u64(struct buf *buf, uint64_t value);
uint32_t load_u32(const uint8_t *bytes);
uint64_t load_u64(const uint8_t *bytes);

/* Room for `length` more bytes at the back. Add to buf->length what you wrote there. */
uint8_t *buf_reserve(struct buf *buf, size_t length);
void buf_consume(struct buf *buf, size_t length);
/* The content with a NUL after it, valid until the next change. */
const char *buf_text(struct buf *buf);
/* Moves the content out, leaving the buf empty. */
struct buf buf_take(struct buf *buf);
/* Leaves the buf empty and ready. */
void buf_free(struct buf *buf);

#define auto_buf __attribute__((cleanup(buf_free)))
