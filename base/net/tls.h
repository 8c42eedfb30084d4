/* TLS 1.2 and later, as a filter between buffers: it never touches a socket or the loop. For a
 * socket, give it to stream_start_tls (stream.h) and go on using the stream as before. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <openssl/ssl.h>

/* Contexts. These read files. Each connection holds its own reference, so SSL_CTX_free may come at
 * any time. */

/* Trusts the certificates in `ca_file` alone, or the system's if that is NULL. */
SSL_CTX *tls_client_context(const char *ca_file, struct error *err);
/* From a PEM chain and its key. ALPN picks h2, or else http/1.1. */
SSL_CTX *tls_server_context(const char *chain_file, const char *key_file, struct error *err);
/* With no certificate of its own, for tls_accept_as. ALPN picks only http/1.1. */
SSL_CTX *tls_bare_server_context(void);

/* Connections */

struct tls;

/* Speaks first, and is established only if the peer's chain is trusted and is for `host`, a name or
 * an address without brackets. */
struct tls *tls_connect(SSL_CTX *context, const char *host);
struct tls *tls_accept(SSL_CTX *context);
/* Takes references of its own. */
struct tls *tls_accept_as(SSL_CTX *context, X509 *certificate, EVP_PKEY *key);
/* Safe with NULL. */
void tls_free(struct tls *tls);

/* Takes all of these bytes from the peer, and appends what they hold to `plain`, even if it then
 * fails. A failure is final: E_FORBIDDEN for a certificate that does not verify, E_INVALID for any
 * other in the handshake, and E_UNAVAILABLE after it. */
int tls_decrypt(struct tls *tls, const void *data, size_t length, struct buf *plain,
		struct error *err);
/* Only once established. After a failure or tls_end, the bytes are dropped. */
void tls_encrypt(struct tls *tls, const void *data, size_t length);
/* Ends our direction. The peer's stays open. */
void tls_end(struct tls *tls);
/* What is to be sent to the peer. Any call above may add to it. The owner consumes and bounds it.
 */
struct buf *tls_output(struct tls *tls);

bool tls_is_established(const struct tls *tls);
/* Whether the peer has ended its direction. Input that stops without this was cut short. */
bool tls_peer_has_ended(const struct tls *tls);
/* The name that the client asked for, or NULL. */
const char *tls_server_name(const struct tls *tls);

/* OpenSSL's words for its latest failure on this thread, which it then forgets. */
const char *tls_take_reason(void);
