#include "backends/kubernetes/login.h"

#include "backends/kubernetes/credential_plugin.h"
#include "backends/kubernetes/kubeconfig.h"
#include "base/clock.h"

#include <ctype.h>
#include <openssl/pem.h>
#include <string.h>

/* Files are read again this often, since tokens and certificates are rotated in place. */
#define FRESH_MS 60000
#define EXPIRY_MARGIN_MS 10000

static bool is_one_word(const char *text)
{
	while (isgraph((unsigned char)*text))
		text++;
	return *text == '\0';
}

/* Returns whether it is https. */
static int parse_server(struct login *login, const char *url, struct error *err)
{
	bool secure = strncmp(url, "https://", 8) == 0;
	if ((!secure && strncmp(url, "http://", 7) != 0) || !is_one_word(url))
		return fail(err, E_INVALID, "the cluster's server \"%.100s\" is no https URL", url);
	const char *authority = url + (secure ? 8 : 7);
	const char *path = authority + strcspn(authority, "/");
	bool is_v6 = authority[0] == '[';
	const char *host = authority + is_v6;
	size_t host_length = strcspn(host, is_v6 ? "]/" : ":/");
	const char *colon = memchr(host + host_length, ':', (size_t)(path - host) - host_length);
	login->host = mem_printf("%.*s", (int)host_length, host);
	login->port = colon != NULL ? (int)strtol(colon + 1, NULL, 10) : secure ? 443 : 80;
	size_t path_length = strlen(path);
	while (path_length > 0 && path[path_length - 1] == '/')
		path_length--;
	login->prefix = mem_printf("%.*s", (int)path_length, path);
	buf_printf(&login->headers, "Host: %.*s\r\nUser-Agent: sandbar/" PACKAGE_VERSION "\r\n",
		   (int)(path - authority), authority);
	return secure;
}

/* The passphrase is empty, or OpenSSL would ask on the terminal. */
static STACK_OF(X509_INFO) * read_pem(struct buf *pem)
{
	BIO *input = BIO_new_mem_buf(buf_text(pem), -1);
	STACK_OF(X509_INFO) *items = PEM_X509_INFO_read_bio(input, NULL, NULL, "");
	BIO_free(input);
	return items;
}

static int trust(SSL_CTX *tls, const json_t *cluster, struct error *err)
{
	auto_buf struct buf pem = {0};
	if (json_get_bool(cluster, "insecure-skip-tls-verify"))
		SSL_CTX_set_verify(tls, SSL_VERIFY_NONE, NULL);
	if (kubeconfig_content(cluster, "certificate-authority", &pem, err) < 0)
		return -1;
	if (pem.length == 0)
		return 0;
	if (json_get_bool(cluster, "insecure-skip-tls-verify"))
		return fail(err, E_INVALID,
			    "give certificate-authority or insecure-skip-tls-verify, not both");
	SSL_CTX_set_cert_store(tls, X509_STORE_new());
	STACK_OF(X509_INFO) *items = read_pem(&pem);
	int added = 0;
	for (int i = 0; i < sk_X509_INFO_num(items); i++)
		added += X509_STORE_add_cert(SSL_CTX_get_cert_store(tls),
					     sk_X509_INFO_value(items, i)->x509);
	sk_X509_INFO_pop_free(items, X509_INFO_free);
	return added > 0 ? 0
			 : fail(err, E_INVALID, "certificate-authority holds no PEM certificate");
}

static int use_certificate(SSL_CTX *tls, struct buf *chain, struct buf *key_pem, struct error *err)
{
	STACK_OF(X509_INFO) *items = read_pem(chain);
	for (int i = 0; i < sk_X509_INFO_num(items); i++) {
		X509 *certificate = sk_X509_INFO_value(items, i)->x509;
		if (certificate != NULL && i == 0)
			SSL_CTX_use_certificate(tls, certificate);
		else if (certificate != NULL)
			SSL_CTX_add1_chain_cert(tls, certificate);
	}
	sk_X509_INFO_pop_free(items, X509_INFO_free);
	BIO *input = BIO_new_mem_buf(buf_text(key_pem), -1);
	EVP_PKEY *key = PEM_read_bio_PrivateKey(input, NULL, NULL, "");
	BIO_free(input);
	bool usable = key != NULL && SSL_CTX_use_PrivateKey(tls, key) == 1 &&
		      SSL_CTX_check_private_key(tls) == 1;
	EVP_PKEY_free(key);
	return usable ? 0
		      : fail(err, E_INVALID, "cannot use the client certificate and its key: %s",
			     tls_take_reason());
}

struct credentials {
	struct buf token;
	struct buf chain;
	struct buf key;
};

static int ask_plugin(struct login *login, const json_t *plugin, const json_t *cluster,
		      struct credentials *found, struct error *err)
{
	auto_json json_t *status = credential_plugin_run(plugin, cluster, err);
	if (status == NULL)
		return -1;
	buf_append_text(&found->token, json_get_text(status, "token", ""));
	buf_append_text(&found->chain, json_get_text(status, "clientCertificateData", ""));
	buf_append_text(&found->key, json_get_text(status, "clientKeyData", ""));
	login->stale_at_ms = credential_expiry_ms(status) - EXPIRY_MARGIN_MS;
	return 0;
}

static int read_credentials(const json_t *user, struct credentials *found, struct error *err)
{
	const char *token_file = json_get_text(user, "tokenFile", "");
	if (token_file[0] == '\0')
		buf_append_text(&found->token, json_get_text(user, "token", ""));
	else if (kubeconfig_word(token_file, &found->token, err) < 0)
		return -1;
	if (kubeconfig_content(user, "client-certificate", &found->chain, err) < 0)
		return -1;
	return kubeconfig_content(user, "client-key", &found->key, err);
}

static int identify(struct login *login, const json_t *user, const json_t *cluster,
		    struct error *err)
{
	struct credentials found = {0};
	const json_t *plugin = json_object_get(user, "exec");
	int result = json_is_object(plugin) ? ask_plugin(login, plugin, cluster, &found, err)
					    : read_credentials(user, &found, err);
	if (result == 0 && !is_one_word(buf_text(&found.token)))
		result = fail(err, E_INVALID, "the token has spaces or control characters");
	if (result == 0 && found.token.length > 0)
		buf_printf(&login->headers, "Authorization: Bearer %s\r\n", buf_text(&found.token));
	if (result == 0 && found.chain.length > 0)
		result = use_certificate(login->tls, &found.chain, &found.key, err);
	buf_free(&found.token);
	buf_free(&found.chain);
	buf_free(&found.key);
	return result;
}

static int refuse_unsupported(const json_t *user, const json_t *cluster, struct error *err)
{
	static const char *const names[] = {"auth-provider", "username", "as", "proxy-url"};
	for (size_t i = 0; i < COUNT(names); i++) {
		const json_t *value = json_object_get(user, names[i]);
		value = value != NULL ? value : json_object_get(cluster, names[i]);
		if (json_object_size(value) > 0 || json_string_length(value) > 0)
			return fail(err, E_INVALID,
				    "the kubeconfig's %s is not supported; use a token, a client "
				    "certificate or an exec plugin, and a direct connection",
				    names[i]);
	}
	return 0;
}

struct login *login_new(const json_t *config, struct error *err)
{
	const json_t *cluster = json_object_get(config, "cluster");
	const json_t *user = json_object_get(config, "user");
	auto_login struct login *login = mem_alloc(sizeof *login);
	login->references = 1;
	login->stale_at_ms = clock_wall_ms() + FRESH_MS;
	int secure = parse_server(login, json_get_text(cluster, "server", ""), err);
	if (secure < 0 || refuse_unsupported(user, cluster, err) < 0)
		return NULL;
	/* As with kubectl, no credentials go over plain HTTP. */
	if (secure) {
		login->server_name =
			mem_strdup(json_get_text(cluster, "tls-server-name", login->host));
		login->tls = tls_client_context(NULL, err);
		if (trust(login->tls, cluster, err) < 0 || identify(login, user, cluster, err) < 0)
			return NULL;
	}
	login->references++;
	return login;
}

void login_release(struct login **reference)
{
	struct login *login = *reference;
	*reference = NULL;
	if (login == NULL || --login->references > 0)
		return;
	free(login->host);
	free(login->prefix);
	free(login->server_name);
	SSL_CTX_free(login->tls);
	buf_free(&login->headers);
	free(login);
}
