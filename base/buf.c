#include "base/buf.h"

#include <arpa/inet.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

uint8_t *buf_reserve(struct buf *buf, size_t length)
{
	size_t consumed = buf->memory == NULL ? 0 : (size_t)(buf->data - buf->memory);
	size_t needed = buf->length + length;
	if (buf->memory != NULL && consumed + needed <= buf->capacity)
		return buf->data + buf->length;

	if (consumed > 0)
		memmove(buf->memory, buf->data, buf->length);
	/* Growing whenever more was moved than freed keeps the moves amortised. */
	if (buf->memory == NULL || needed > buf->capacity || consumed < buf->length) {
		buf->capacity = MAX(needed + buf->length, 64);
		buf->memory = mem_resize(buf->memory, buf->capacity);
	}
	buf->data = buf->memory;
	return buf->data + buf->length;
}

void buf_append(struct buf *buf, const void *data, size_t length)
{
	if (length == 0)
		return;
	memcpy(buf_reserve(buf, length), data, length);
	buf->length += length;
}

void buf_append_text(struct buf *buf, const char *text)
{
	buf_append(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
	va_end(arguments);
	va_start(arguments, format);
	vsnprintf((char *)buf_reserve(buf, length + 1), length + 1, format, arguments);
	va_end(arguments);
	buf->length += length;
}

void buf_append_quoted(struct buf *buf, const char *text)
{
	buf_append_u8(buf, '\'');
	for (const char *quote; (quote = strchr(text, '\'')) != NULL; text = quote + 1) {
		buf_append(buf, text, (size_t)(quote - text));
		buf_append_text(buf, "'\\''");
	}
	buf_printf(buf, "%s'", text);
}

void buf_append_u8(struct buf *buf, uint8_t value)
{
	buf_append(buf, &value, sizeof value);
}

void buf_append_u32(struct buf *buf, uint32_t value)
{
	value = htonl(value);
	buf_append(buf, &value, sizeof value);
}

void buf_append_u64(struct buf *buf, uint64_t value)
{
	uint32_t halves[] = {htonl((uint32_t)(value >> 32)), htonl((uint32_t)value)};
	buf_append(buf, halves, sizeof halves);
}

uint32_t load_u32(const uint8_t *bytes)
{
	uint32_t value;
	memcpy(&value, bytes, sizeof value);
	return ntohl(value);
}

uint64_t load_u64(const uint8_t *bytes)
{
	return (uint64_t)load_u32(bytes) << 32 | load_u32(bytes + sizeof(uint32_t));
}

void buf_consume(struct buf *buf, size_t length)
{
	buf->length -= length;
	buf->data = buf->length == 0 ? buf->memory : buf->data + length;
}

const char *buf_text(struct buf *buf)
{
	*buf_reserve(buf, 1) = '\0';
	return (const char *)buf->data;
}

struct buf buf_take(struct buf *buf)
{
	struct buf taken = *buf;
	*buf = (struct buf){0};
	return taken;
}

void buf_free(struct buf *buf)
{
	free(buf->memory);
	*buf = (struct buf){0};
}
