#include "base/net/base64.h"

/* Not OpenSSL's, which a WebSocket handshake would then have to load. */
void base64_append(struct buf *out, const void *bytes, size_t length)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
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
