#include "server/http/certificate.h"

#include "base/log.h"
#include "base/net/loop.h"
#include "base/net/tls.h"

#include <openssl/x509v3.h>
#include <time.h>
#include <uv.h>

static struct {
	const char *chain_file;
	const char *key_file;
	SSL_CTX *context;
	uv_signal_t hangup;
	bool reloading;
	bool reload_again;
	/* These two are the pool thread's while `reloading`. */
	SSL_CTX *next;
	struct error failure;
} certificate;

static int64_t expiry_of(const SSL_CTX *context)
{
	struct tm end = {0};
	ASN1_TIME_to_tm(X509_get0_notAfter(SSL_CTX_get0_certificate(context)), &end);
	return timegm(&end);
}

static void read_pair(void *unused)
{
	certificate.next = tls_server_context(certificate.chain_file, certificate.key_file,
					      &certificate.failure);
	if (certificate.next != NULL && expiry_of(certificate.next) < time(NULL)) {
		fail(&certificate.failure, E_INVALID, "the certificate in %s has expired",
		     certificate.chain_file);
		SSL_CTX_free(certificate.next);
		certificate.next = NULL;
	}
}

static void reload(void);

static void on_pair_read(void *unused)
{
	if (certificate.next == NULL) {
		log_error("certificate_not_reloaded", "error", certificate.failure.message);
	} else {
		SSL_CTX_free(certificate.context);
		certificate.context = certificate.next;
		log_info("certificate_reloaded", "file", certificate.chain_file);
	}
	certificate.reloading = false;
	if (certificate.reload_again)
		reload();
}

static void reload(void)
{
	certificate.reload_again = certificate.reloading;
	if (!certificate.reloading)
		loop_offload(read_pair, on_pair_read, NULL);
	certificate.reloading = true;
}

static void on_hangup(uv_signal_t *handle, int number)
{
	reload();
}

int certificate_load(const char *chain_file, const char *key_file, struct error *err)
{
	certificate.chain_file = chain_file;
	certificate.key_file = key_file;
	certificate.context = tls_server_context(chain_file, key_file, err);
	if (certificate.context == NULL)
		return -1;
	/* Not fatal: sandboxes still need their server, and the Unix socket still works. */
	if (certificate_expiry() < time(NULL))
		log_warn("certificate_expired", "file", chain_file);
	uv_signal_init(uv_default_loop(), &certificate.hangup);
	uv_signal_start(&certificate.hangup, on_hangup, SIGHUP);
	uv_unref((uv_handle_t *)&certificate.hangup);
	return 0;
}

bool certificate_is_loaded(void)
{
	return certificate.context != NULL;
}

bool certificate_covers(const char *name)
{
	/* To OpenSSL, a leading dot means any name below. */
	return certificate_is_loaded() && name[0] != '.' &&
	       X509_check_host(SSL_CTX_get0_certificate(certificate.context), name, 0,
			       X509_CHECK_FLAG_NEVER_CHECK_SUBJECT, NULL) == 1;
}

int64_t certificate_expiry(void)
{
	return expiry_of(certificate.context);
}

struct tls *certificate_accept(void)
{
	return tls_accept(certificate.context);
}
