#include "sessions/secrets/key.h"

#include "base/fd.h"
#include "base/id.h"
#include "base/log.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* Sealed bytes are the nonce, the tag, and the value under AES-256-GCM. */
#define NONCE_BYTES 12
#define TAG_BYTES 16
#define OVERHEAD (NONCE_BYTES + TAG_BYTES)

static uint8_t key[KEY_BYTES];
static struct error unmade;

static bool decode_hex(uint8_t *bytes, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		int high = hex_value(text[2 * i]);
		int low = hex_value(text[2 * i + 1]);
		if (high < 0 || low < 0)
			return false;
		bytes[i] = (uint8_t)(high << 4 | low);
	}
	return true;
}

/* A link never replaces a key, and never shows half of one. */
static int make_key(const char *path, struct error *err)
{
	if (getentropy(key, sizeof key) < 0)
		return fail_errno(err, "cannot make a key for secrets");
	char text[2 * KEY_BYTES + 1];
	hex_encode(text, key, sizeof key);
	text[sizeof text - 1] = '\n';
	auto_free char *draft = mem_printf("%s.XXXXXX", path);
	auto_fd int fd = mkostemp(draft, O_CLOEXEC);
	int status = 0;
	if (fd < 0 || fd_write_all(fd, text, sizeof text) < 0 || fsync(fd) < 0 ||
	    link(draft, path) < 0)
		status = fail_errno(err, "cannot write the key for secrets to %s", path);
	if (fd >= 0)
		unlink(draft);
	auto_fd int directory = open(dirname(draft), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory >= 0)
		fsync(directory);
	return status;
}

static int parse_key(const char *path, struct buf *text, struct error *err)
{
	while (text->length > 0 && isspace(text->data[text->length - 1]))
		text->length--;
	if (text->length != 2 * sizeof key || !decode_hex(key, buf_text(text), sizeof key))
		return fail(err, E_INVALID,
			    "%s must hold the key for secrets as 64 hex digits; restore it", path);
	struct stat status;
	if (stat(path, &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) != 0)
		log_warn("secrets_key_open_to_others", "path", path);
	return 0;
}

int key_load(const char *path, bool is_sealed, struct error *err)
{
	auto_buf struct buf text = {0};
	if (file_read_all(path, &text, KIB) == 0)
		return parse_key(path, &text, err);
	if (errno != ENOENT)
		return fail_errno(err, "cannot read the key for secrets in %s", path);
	if (is_sealed)
		return fail(
			err, E_NOT_FOUND,
			"the key for the stored secrets is missing from %s; restore it, or name "
			"it with --secrets-key. If it is lost, write the output of `openssl rand "
			"-hex 32` there, and set each secret again",
			path);
	if (make_key(path, &unmade) < 0)
		log_warn("secrets_key_not_written", "error", unmade.message);
	return 0;
}

int key_check(struct error *err)
{
	if (unmade.code == E_NONE)
		return 0;
	return fail(err, E_INTERNAL, "%s; mend that, and restart the server", unmade.message);
}

static void authenticate(const uint8_t with[KEY_BYTES], const void *data, size_t length,
			 uint8_t code[KEY_BYTES])
{
	if (HMAC(EVP_sha256(), with, KEY_BYTES, data, length, code, NULL) == NULL)
		abort();
}

void key_derive(const char *purpose, uint8_t derived[KEY_BYTES])
{
	authenticate(key, purpose, strlen(purpose), derived);
}

/* In place. It writes the tag when it encrypts, and checks it otherwise. */
static bool run_cipher(bool encrypts, const struct buf *context, uint8_t *bytes, size_t length)
{
	uint8_t cipher_key[KEY_BYTES];
	key_derive("values", cipher_key);
	uint8_t *tag = bytes + NONCE_BYTES;
	uint8_t *value = bytes + OVERHEAD;
	int done;
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	bool succeeded =
		cipher != NULL &&
		EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, cipher_key, bytes, encrypts) &&
		EVP_CipherUpdate(cipher, NULL, &done, context->data, (int)context->length) &&
		EVP_CipherUpdate(cipher, value, &done, value, (int)(length - OVERHEAD)) &&
		(encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, TAG_BYTES, tag)) &&
		EVP_CipherFinal_ex(cipher, value + done, &done) &&
		(!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TAG_BYTES, tag));
	EVP_CIPHER_CTX_free(cipher);
	return succeeded;
}

char *key_seal(const json_t *context, const char *value)
{
	auto_buf struct buf bound = {0};
	json_append_sorted(&bound, context);
	/* The nonce is a keyed hash of all the input, so it repeats only with the whole message. */
	auto_free char *input = mem_printf("%s\n%s", buf_text(&bound), value);
	uint8_t nonce_key[KEY_BYTES];
	uint8_t nonce[KEY_BYTES];
	key_derive("nonces", nonce_key);
	authenticate(nonce_key, input, strlen(input), nonce);

	auto_buf struct buf bytes = {0};
	buf_append(&bytes, nonce, NONCE_BYTES);
	buf_append(&bytes, (uint8_t[TAG_BYTES]){0}, TAG_BYTES);
	buf_append_text(&bytes, value);
	if (!run_cipher(true, &bound, bytes.data, bytes.length))
		abort();
	char *text = mem_alloc(2 * bytes.length + 1);
	hex_encode(text, bytes.data, bytes.length);
	return text;
}

char *key_unseal(const json_t *context, const char *sealed)
{
	auto_buf struct buf bound = {0};
	json_append_sorted(&bound, context);
	size_t length = strlen(sealed) / 2;
	auto_free uint8_t *bytes = mem_alloc(length + 1);
	if (length <= OVERHEAD || !decode_hex(bytes, sealed, length) ||
	    !run_cipher(false, &bound, bytes, length))
		return NULL;
	return mem_strdup((const char *)bytes + OVERHEAD);
}
