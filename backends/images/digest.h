/* Private to backends/images: SHA-256, as hex digits. */
#pragma once

#include "backends/images/image.h"

#include <openssl/evp.h>

EVP_MD_CTX *digest_begin(void);
/* Frees the digest. */
void digest_end(EVP_MD_CTX *digest, char hex[IMAGE_ID_SIZE]);
void digest_bytes(const void *bytes, size_t length, char hex[IMAGE_ID_SIZE]);
bool digest_is_valid(const char *hex);
