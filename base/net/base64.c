#include "base/net/base64.h"

#include <openssl/evp.h>

void base64_append(struct buf *out, const void *bytes, size_t length)
{
	uint8_t *room = buf_reserve(out, (length + 2) / 3 * 4 + 1);
	out->length += (size_t)EVP_EncodeBlock(room, bytes, (int)length);
}
