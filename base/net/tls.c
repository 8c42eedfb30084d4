#include "base/net/tls.h"

#include "base/crypto/openssl.h"

#include <string.h>
#include <sys/param.h>

struct tls {
	SSL *ssl;
	/* For the length of one tls_decrypt. */
	const uint8_t *input;
	size_t input_length;
	struct buf output;
	bool established;
	bool peer_ended;
	bool failed;
};

const char *tls_take_reason(void)
{
	unsigned long code = ERR_peek_error();
	const char *reason = ERR_GET_LIB(code) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(code))
							      : ERR_reason_error_string(code);
	ERR_clear_error();
	return reason != NULL ? reason : "unknown cause";
}

/* OpenSSL's own memory BIO would keep each connection's largest buffer for ever. */

static int read_input(BIO *bio, char *data, size_t size, size_t *length)
{
	struct tls *tls = BIO_get_data(bio);
	BIO_clear_retry_flags(bio);
	*length = MIN(size, tls->input_length);
	if (*length == 0) {
		BIO_set_retry_read(bio);
		return 0;
	}
	memcpy(data, tls->input, *length);
	tls->input += *length;
	tls->input_length -= *length;
	return 1;
}

static int write_output(BIO *bio, const char *data, size_t size, size_t *length)
{
	buf_append(tls_output(BIO_get_data(bio)), data, size);
	*length = size;
	return 1;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
	return command == BIO_CTRL_FLUSH;
}

static BIO_METHOD *method;

static void make_method(void)
{
	method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "buffers");
	BIO_meth_set_read_ex(method, read_input);
	BIO_meth_set_write_ex(method, write_output);
	BIO_meth_set_ctrl(method, control);
}

static const BIO_METHOD *buffer_method(void)
{
	static CRYPTO_ONCE once = CRYPTO_ONCE_STATIC_INIT;
	CRYPTO_THREAD_run_once(&once, make_method);
	return method;
}

static struct tls *tls_new(SSL_CTX *context)
{
	struct tls *tls = mem_alloc(sizeof *tls);
	tls->ssl = SSL_new(context);
	BIO *bio = BIO_new(buffer_method());
	if (tls->ssl == NULL || bio == NULL)
		abort(); /* out of memory */
	BIO_set_data(bio, tls);
	SSL_set_bio(tls->ssl, bio, bio);
	return tls;
}

struct tls *tls_connect(SSL_CTX *context, const char *host)
{
	struct tls *tls = tls_new(context);
	X509_VERIFY_PARAM *checks = SSL_get0_param(tls->ssl);
	X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	if (X509_VERIFY_PARAM_set1_ip_asc(checks, host) != 1) {
		/* To OpenSSL, an empty name means any, and a leading dot any below it. */
		if (host[0] == '\0' || host[0] == '.')
			host = "invalid";
		if (SSL_set1_host(tls->ssl, host) != 1)
			abort();
		SSL_set_tlsext_host_name(tls->ssl, host);
	}
	SSL_connect(tls->ssl);
	ERR_clear_error();
	return tls;
}

struct tls *tls_accept(SSL_CTX *context)
{
	struct tls *tls = tls_new(context);
	SSL_set_accept_state(tls->ssl);
	return tls;
}

struct tls *tls_accept_as(SSL_CTX *context, X509 *certificate, EVP_PKEY *key)
{
	struct tls *tls = tls_accept(context);
	/* With a pair that it refuses, the handshake fails. */
	if (SSL_use_cert_and_key(tls->ssl, certificate, key, NULL, 1) != 1)
		ERR_clear_error();
	return tls;
}

void tls_free(struct tls *tls)
{
	if (tls == NULL)
		return;
	SSL_free(tls->ssl);
	buf_free(&tls->output);
	free(tls);
}

static int explain(struct tls *tls, struct error *err)
{
	bool is_foreign = ERR_GET_REASON(ERR_peek_error()) == SSL_R_WRONG_VERSION_NUMBER;
	const char *reason = tls_take_reason();
	long verdict = SSL_get_verify_result(tls->ssl);
	tls->failed = true;
	if (tls->established)
		return fail(err, E_UNAVAILABLE, "the TLS connection broke: %s", reason);
	if (verdict != X509_V_OK)
		return fail(err, E_FORBIDDEN, "the server's certificate does not verify: %s",
			    X509_verify_cert_error_string(verdict));
	return fail(err, E_INVALID, "the TLS handshake failed: %s",
		    is_foreign ? "the other side does not speak TLS" : reason);
}

/* Returns the result of the call that could not go on. */
static int read_records(struct tls *tls, struct buf *plain)
{
	int result = tls->established ? 1 : SSL_do_handshake(tls->ssl);
	tls->established = result == 1;
	while (result > 0) {
		result = SSL_read(tls->ssl, buf_reserve(plain, SSL3_RT_MAX_PLAIN_LENGTH),
				  SSL3_RT_MAX_PLAIN_LENGTH);
		plain->length += (size_t)MAX(result, 0);
	}
	return result;
}

int tls_decrypt(struct tls *tls, const void *data, size_t length, struct buf *plain,
		struct error *err)
{
	if (tls->failed)
		return fail(err, E_UNAVAILABLE, "the TLS connection has failed already");
	tls->input = data;
	tls->input_length = length;
	ERR_clear_error();
	int stop = SSL_get_error(tls->ssl, read_records(tls, plain));
	tls->input_length = 0;
	tls->peer_ended = stop == SSL_ERROR_ZERO_RETURN && tls->established;
	return stop == SSL_ERROR_WANT_READ || tls->peer_ended ? 0 : explain(tls, err);
}

void tls_encrypt(struct tls *tls, const void *data, size_t length)
{
	size_t written;
	if (!tls->established)
		abort();
	if (length > 0 && !tls->failed && SSL_write_ex(tls->ssl, data, length, &written) != 1) {
		ERR_clear_error();
		/* What follows a hole must not be sent. */
		tls->failed = !(SSL_get_shutdown(tls->ssl) & SSL_SENT_SHUTDOWN);
	}
}

void tls_end(struct tls *tls)
{
	if (tls->established && !tls->failed && !(SSL_get_shutdown(tls->ssl) & SSL_SENT_SHUTDOWN))
		SSL_shutdown(tls->ssl);
	ERR_clear_error();
}

struct buf *tls_output(struct tls *tls)
{
	return &tls->output;
}

bool tls_is_established(const struct tls *tls)
{
	return tls->established;
}

bool tls_peer_has_ended(const struct tls *tls)
{
	return tls->peer_ended;
}

const char *tls_server_name(const struct tls *tls)
{
	return SSL_get_servername(tls->ssl, TLSEXT_NAMETYPE_host_name);
}
