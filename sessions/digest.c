#include "sessions/digest.h"

#include <openssl/sha.h>
#include <string.h>

void digest_text(char digest[ID_SIZE], const char *prefix, const char *text)
{
	unsigned char hash[SHA256_DIGEST_LENGTH];
	SHA256((const unsigned char *)text, strlen(text), hash);
	text_copy(digest, ID_SIZE - DIGEST_DIGITS, prefix);
	hex_encode(digest + strlen(digest), hash, DIGEST_DIGITS / 2);
}

void digest_json(char digest[ID_SIZE], const json_t *value)
{
	auto_buf struct buf text = {0};
	json_append_sorted(&text, value);
	digest_text(digest, "", buf_text(&text));
}
