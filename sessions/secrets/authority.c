#include "sessions/secrets/authority.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/id.h"
#include "sessions/network/address.h"
#include "sessions/network/rules.h"
#include "sessions/secrets/key.h"

#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>
#include <string.h>

#define DAY_S (24 * 3600L)
/* Either way from now, since a sandbox's clock may be off. */
#define VALID_S (30 * DAY_S)
#define REUSED_MS (DAY_S * 1000)
#define ID_BYTES 6
#define ROOTS_BYTES_MAX (2 * MIB)

static struct {
	EVP_PKEY *key;
	X509 *certificate;
	EVP_PKEY *host_key;
	json_t *description;
} authority;

static struct issued {
	char host[HOST_SIZE];
	X509 *certificate;
	int64_t time;
} recent[64];

/* These steps fail only for lack of memory. */
static void must(bool succeeded)
{
	if (!succeeded)
		abort();
}

/* An ECPrivateKey (RFC 5915) on P-256, around the number. */
static EVP_PKEY *derive_key(void)
{
	static const uint8_t before[] = {0x30, 0x31, 0x02, 0x01, 0x01, 0x04, 0x20};
	static const uint8_t after[] = {0xa0, 0x0a, 0x06, 0x08, 0x2a, 0x86,
					0x48, 0xce, 0x3d, 0x03, 0x01, 0x07};
	uint8_t number[KEY_BYTES];
	key_derive("authority", number);
	number[0] &= 0x7f; /* below the curve's order */
	auto_buf struct buf der = {0};
	buf_append(&der, before, sizeof before);
	buf_append(&der, number, sizeof number);
	buf_append(&der, after, sizeof after);
	const uint8_t *start = der.data;
	return d2i_PrivateKey(EVP_PKEY_EC, NULL, &start, (long)der.length);
}

static X509 *begin_certificate(const char *name, EVP_PKEY *key)
{
	X509 *certificate = X509_new();
	uint64_t serial;
	must(certificate != NULL && RAND_bytes((uint8_t *)&serial, sizeof serial) == 1 &&
	     X509_set_version(certificate, X509_VERSION_3) &&
	     ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial >> 1 | 1) &&
	     X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
					(const uint8_t *)name, -1, -1, 0) &&
	     X509_set_pubkey(certificate, key));
	return certificate;
}

static void extend(X509 *certificate, int kind, const char *value)
{
	X509V3_CTX context = {0};
	X509V3_set_ctx(&context, authority.certificate, certificate, NULL, NULL, 0);
	X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, kind, value);
	must(extension != NULL && X509_add_ext(certificate, extension, -1));
	X509_EXTENSION_free(extension);
}

static void sign(X509 *certificate)
{
	must(X509_set_issuer_name(certificate, X509_get_subject_name(authority.certificate)) &&
	     X509_sign(certificate, authority.key, EVP_sha256()) > 0);
}

static json_t *pem_of(X509 *certificate)
{
	BIO *memory = BIO_new(BIO_s_mem());
	must(memory != NULL && PEM_write_bio_X509(memory, certificate));
	char *text;
	long length = BIO_get_mem_data(memory, &text);
	json_t *pem = json_from_bytes(text, (size_t)length);
	BIO_free(memory);
	return pem;
}

static json_t *machine_roots(void)
{
	auto_buf struct buf roots = {0};
	if (file_read_all(X509_get_default_cert_file(), &roots, ROOTS_BYTES_MAX) < 0)
		roots.length = 0;
	return json_from_bytes(buf_text(&roots), roots.length);
}

/* Each server makes the certificate anew. Its name and key stay, so any copy of it will do. */
static void prepare(void)
{
	if (authority.key != NULL)
		return;
	authority.key = derive_key();
	authority.host_key = EVP_EC_gen("P-256");
	must(authority.key != NULL && authority.host_key != NULL);
	uint8_t derived[KEY_BYTES];
	char id[2 * ID_BYTES + 1];
	key_derive("authority's id", derived);
	hex_encode(id, derived, ID_BYTES);

	auto_free char *name = mem_printf("Sandbar proxy %s", id);
	X509 *certificate = authority.certificate = begin_certificate(name, authority.key);
	must(ASN1_TIME_set_string_X509(X509_getm_notBefore(certificate), "20200101000000Z") &&
	     ASN1_TIME_set_string_X509(X509_getm_notAfter(certificate), "20991231000000Z"));
	extend(certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
	extend(certificate, NID_key_usage, "critical,keyCertSign");
	extend(certificate, NID_subject_key_identifier, "hash");
	sign(certificate);
	authority.description = json_pack("{s:s, s:o, s:o}", "id", id, "certificate",
					  pem_of(certificate), "roots", machine_roots());
}

json_t *authority_describe(void)
{
	prepare();
	return authority.description;
}

EVP_PKEY *authority_host_key(void)
{
	prepare();
	return authority.host_key;
}

static X509 *issue(const char *host)
{
	X509 *certificate = begin_certificate("Sandbar proxy", authority_host_key());
	must(X509_gmtime_adj(X509_getm_notBefore(certificate), -VALID_S) != NULL &&
	     X509_gmtime_adj(X509_getm_notAfter(certificate), VALID_S) != NULL);
	struct in6_addr address;
	auto_free char *name =
		mem_printf("%s:%s", address_parse(host, &address) ? "IP" : "DNS", host);
	extend(certificate, NID_subject_alt_name, name);
	extend(certificate, NID_basic_constraints, "critical,CA:FALSE");
	extend(certificate, NID_key_usage, "critical,digitalSignature");
	extend(certificate, NID_ext_key_usage, "serverAuth");
	extend(certificate, NID_authority_key_identifier, "keyid");
	sign(certificate);
	return certificate;
}

X509 *authority_certify(const char *host)
{
	int64_t now = clock_wall_ms();
	struct issued *oldest = recent;
	for (struct issued *each = recent; each < recent + COUNT(recent); each++) {
		if (strcmp(each->host, host) == 0 && llabs(now - each->time) < REUSED_MS)
			return each->certificate;
		oldest = each->time < oldest->time ? each : oldest;
	}
	X509_free(oldest->certificate);
	*oldest = (struct issued){.certificate = issue(host), .time = now};
	text_copy(oldest->host, sizeof oldest->host, host);
	return oldest->certificate;
}
