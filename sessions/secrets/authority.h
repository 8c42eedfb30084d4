/* The certificate authority that sandboxes with secrets trust. Its key is derived from the
 * installation's, so nothing of it is stored. These need key_check to pass. */
#pragma once

#include "base/json.h"

#include <openssl/types.h>

/* What a guest needs to trust it: {id, certificate, roots}. `roots` are this machine's, for an
 * image that has none. Borrowed. */
json_t *authority_describe(void);
/* A certificate for a name or an address, borrowed until the next call; and the key of them all. */
X509 *authority_certify(const char *host);
EVP_PKEY *authority_host_key(void);
