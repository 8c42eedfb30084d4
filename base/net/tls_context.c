/* What TLS connections share: versions, ciphers, certificates and whom to trust. */
#include "base/net/tls.h"

#include "base/crypto/openssl.h"

#include <glob.h>
#include <string.h>

/* For TLS 1.2, only what HTTP/2 allows. All of TLS 1.3's are good. */
#define CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"
/* In ALPN's form: a length, then a name. */
#define HTTP1 "\x08http/1.1"
#define HTTP2 "\x02h2"

static SSL_CTX *new_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);
	if (context == NULL)
		abort(); /* out of memory */
	if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
		SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
	SSL_CTX_set_cipher_list(context, CIPHERS);
	SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
	/* With no resumption, every connection sees the present certificate. */
	SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	SSL_CTX_set_num_tickets(context, 0);
	return context;
}

/* The bundle is slow to parse. A directory of hashed names has the same, and is read on demand. */
static bool system_has_hashed_directory(void)
{
	if (getenv(X509_get_default_cert_file_env()) != NULL ||
	    getenv(X509_get_default_cert_dir_env()) != NULL)
		return false;
	auto_free char *pattern = mem_printf("%s/*.0", X509_get_default_cert_dir());
	glob_t names;
	bool found = glob(pattern, GLOB_NOSORT, NULL, &names) == 0;
	globfree(&names);
	return found;
}

SSL_CTX *tls_client_context(const char *ca_file, struct error *err)
{
	SSL_CTX *context = new_context(TLS_client_method());
	SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
	if (ca_file == NULL && system_has_hashed_directory()) {
		SSL_CTX_set_default_verify_dir(context);
	} else if (ca_file == NULL) {
		SSL_CTX_set_default_verify_paths(context);
	} else if (SSL_CTX_load_verify_locations(context, ca_file, NULL) != 1) {
		fail(err, E_INVALID, "cannot read PEM certificates from %s: %s", ca_file,
		     tls_take_reason());
		SSL_CTX_free(context);
		return NULL;
	}
	return context;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_length,
			   const unsigned char *offers, unsigned offers_length, void *ours)
{
	int found = SSL_select_next_proto((unsigned char **)chosen, chosen_length, ours,
					  (unsigned)strlen(ours), offers, offers_length);
	return found == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

SSL_CTX *tls_bare_server_context(void)
{
	SSL_CTX *context = new_context(TLS_server_method());
	SSL_CTX_set_alpn_select_cb(context, choose_protocol, HTTP1);
	return context;
}

/* Otherwise OpenSSL asks on the terminal, and waits. */
static int refuse_passphrase(char *passphrase, int size, int writing, void *asked)
{
	if (asked != NULL)
		*(bool *)asked = true;
	return -1;
}

static int load_pair(SSL_CTX *context, const char *chain_file, const char *key_file,
		     struct error *err)
{
	bool locked = false;
	SSL_CTX_set_default_passwd_cb(context, refuse_passphrase);
	SSL_CTX_set_default_passwd_cb_userdata(context, &locked);
	bool has_key = SSL_CTX_use_PrivateKey_file(context, key_file, SSL_FILETYPE_PEM) == 1;
	SSL_CTX_set_default_passwd_cb_userdata(context, NULL);
	if (!has_key) {
		const char *reason = tls_take_reason();
		return fail(err, E_INVALID, "cannot read a PEM key from %s: %s", key_file,
			    locked ? "it has a passphrase; give a key without one" : reason);
	}
	if (SSL_CTX_use_certificate_chain_file(context, chain_file) != 1)
		return fail(err, E_INVALID, "cannot use the PEM certificates in %s: %s", chain_file,
			    tls_take_reason());
	if (SSL_CTX_check_private_key(context) != 1) {
		tls_take_reason();
		return fail(err, E_INVALID, "the key in %s is not for the first certificate in %s",
			    key_file, chain_file);
	}
	return 0;
}

SSL_CTX *tls_server_context(const char *chain_file, const char *key_file, struct error *err)
{
	SSL_CTX *context = new_context(TLS_server_method());
	SSL_CTX_set_alpn_select_cb(context, choose_protocol, HTTP2 HTTP1);
	if (load_pair(context, chain_file, key_file, err) == 0)
		return context;
	SSL_CTX_free(context);
	return NULL;
}
