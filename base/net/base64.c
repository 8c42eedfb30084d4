#include "base/net/base64.h"

#include <string.h>

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/* Not OpenSSL's, which a WebSocket handshake would then have to load. */
void base64_append(struct buf *out, const void *bytes, size_t length)
{
	const uint8_t *in = bytes;
	size_t size = (length + 2) / 3 * 4;
	uint8_t *text = buf_reserve(out, size);
	out->length += size;
	for (size_t i = 0; i < length; i += 3) {
		size_t left = length - i;
		uint32_t group =
			in[i] << 16 | (left > 1 ? in[i + 1] << 8 : 0) | (left > 2 ? in[i + 2] : 0);
		*text++ = digits[group >> 18];
		*text++ = digits[group >> 12 & 63];
		*text++ = left > 1 ? digits[group >> 6 & 63] : '=';
		*text++ = left > 2 ? digits[group & 63] : '=';
	}
}

/* Not OpenSSL's, which gives a NUL for each '=', wherever it is. */
bool base64_decode(struct buf *out, const char *text, size_t length)
{
	uint32_t bits = 0;
	size_t count = 0;
	size_t padding = 0;
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '=')
			padding++;
		if (text[i] == '=' || text[i] == '\r' || text[i] == '\n')
			continue;
		const char *digit = memchr(digits, text[i], sizeof digits - 1);
		if (digit == NULL || padding > 0)
			return false;
		bits = bits << 6 | (uint32_t)(digit - digits);
		if (count++ % 4 != 0)
			buf_append_u8(out, (uint8_t)(bits >> (6 * count % 8)));
	}
	return padding <= 2 && (count + padding) % 4 == 0;
}
