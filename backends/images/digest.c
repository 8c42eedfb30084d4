#include "backends/images/digest.h"

#include "base/id.h"

#include <string.h>

EVP_MD_CTX *digest_begin(void)
{
	EVP_MD_CTX *digest = EVP_MD_CTX_new();
	if (digest == NULL || EVP_DigestInit_ex(digest, EVP_sha256(), NULL) != 1)
		abort();
	return digest;
}

void digest_end(EVP_MD_CTX *digest, char hex[IMAGE_ID_SIZE])
{
	uint8_t bytes[IMAGE_ID_SIZE / 2];
	EVP_DigestFinal_ex(digest, bytes, NULL);
	EVP_MD_CTX_free(digest);
	hex_encode(hex, bytes, sizeof bytes);
}

void digest_bytes(const void *bytes, size_t length, char hex[IMAGE_ID_SIZE])
{
	EVP_MD_CTX *digest = digest_begin();
	EVP_DigestUpdate(digest, bytes, length);
	digest_end(digest, hex);
}

bool digest_is_valid(const char *hex)
{
	return strlen(hex) == IMAGE_ID_SIZE - 1 && strspn(hex, "0123456789abcdef") == strlen(hex);
}
