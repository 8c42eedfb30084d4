#include "server/e2b/access_token.h"

#include "base/fd.h"
#include "server/access/access.h"
#include "server/e2b/e2b.h"
#include "server/state.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>
#include <sys/param.h>

#define STATE_KEY "e2b-key"
#define PREFIX "sbe_"
#define KEY_BYTES ((size_t)32)
#define NONCE_BYTES 12
#define TAG_BYTES 16
/* The sealed bytes are the nonce, the tag, and then the contents. */
#define OVERHEAD_BYTES (NONCE_BYTES + TAG_BYTES)

static uint8_t key[KEY_BYTES];

static bool hex_decode(struct buf *out, const char *text, size_t length)
{
	for (size_t i = 0; i + 1 < length; i += 2) {
		int high = hex_value(text[i]);
		int low = hex_value(text[i + 1]);
		if (high < 0 || low < 0)
			return false;
		buf_append_u8(out, (uint8_t)(high << 4 | low));
	}
	return length % 2 == 0;
}

/* A lost key costs each SDK a connect, so it is not worth a sync. */
int e2b_load_key(struct error *err)
{
	auto_free char *path = state_path(STATE_KEY);
	auto_buf struct buf saved = {0};
	auto_buf struct buf bytes = {0};
	if (file_read_all(path, &saved, KIB) >= 0 && saved.length >= 2 * KEY_BYTES &&
	    hex_decode(&bytes, buf_text(&saved), 2 * KEY_BYTES)) {
		memcpy(key, bytes.data, KEY_BYTES);
		return 0;
	}
	if (RAND_bytes(key, KEY_BYTES) != 1)
		return fail(err, E_INTERNAL, "OpenSSL gives no random bytes");
	char text[2 * KEY_BYTES + 1];
	hex_encode(text, key, KEY_BYTES);
	return state_write(STATE_KEY, text, false, err);
}

/* In place. */
static bool run_cipher(struct buf *sealed, bool sealing)
{
	uint8_t *tag = sealed->data + NONCE_BYTES;
	uint8_t *contents = sealed->data + OVERHEAD_BYTES;
	int length = (int)(sealed->length - OVERHEAD_BYTES);
	EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
	bool done = cipher != NULL &&
		    EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, sealed->data,
				      sealing) == 1 &&
		    EVP_CipherUpdate(cipher, contents, &length, contents, length) == 1 &&
		    (sealing ||
		     EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, tag) == 1) &&
		    EVP_CipherFinal_ex(cipher, contents + length, &length) == 1 &&
		    (!sealing ||
		     EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag) == 1);
	EVP_CIPHER_CTX_free(cipher);
	return done;
}

const char *access_token_api_key(const struct http_request *request)
{
	return http_header(request, "x-api-key");
}

json_t *access_token_make(const struct errand *errand)
{
	const char *token = access_token_api_key(errand->request);
	auto_buf struct buf sealed = {0};
	buf_append(&sealed, (uint8_t[OVERHEAD_BYTES]){0}, OVERHEAD_BYTES);
	buf_printf(&sealed, "%s %s %s %s", errand->caller.tenant,
		   json_get_text(errand->sandbox, "id", ""),
		   json_get_text(errand->sandbox, "uid", ""),
		   token != NULL && errand->caller.token[0] != '\0' ? token : "");
	if (RAND_bytes(sealed.data, NONCE_BYTES) != 1 || !run_cipher(&sealed, true))
		return NULL;
	auto_free char *text = mem_alloc(2 * sealed.length + 1);
	hex_encode(text, sealed.data, sealed.length);
	return json_sprintf(PREFIX "%s", text);
}

int access_token_identify(const struct http_request *request, const char *sandbox,
			  struct caller *caller, struct error *err)
{
	const char *text = http_header(request, "x-access-token");
	if (text == NULL || !text_starts_with(text, PREFIX))
		return token_identify_text(request, text, caller, err);
	text += strlen(PREFIX);
	auto_buf struct buf sealed = {0};
	if (!hex_decode(&sealed, text, strlen(text)) || sealed.length <= OVERHEAD_BYTES ||
	    !run_cipher(&sealed, false))
		return fail(err, E_UNAUTHORIZED,
			    "this access token is not valid; connect to the sandbox again");
	auto_free char *contents = mem_strdup(buf_text(&sealed) + OVERHEAD_BYTES);
	char *token = contents;
	const char *tenant = strsep(&token, " ");
	const char *id = strsep(&token, " ");
	const char *uid = strsep(&token, " ");
	if (strcmp(id, sandbox) != 0)
		return fail(err, E_UNAUTHORIZED, "this access token is for another sandbox");
	if (token_identify_text(request, token[0] != '\0' ? token : NULL, caller, err) < 0)
		return -1;
	caller->role = MIN(caller->role, ROLE_USER);
	text_copy(caller->tenant, sizeof caller->tenant, tenant);
	text_copy(caller->sandbox, sizeof caller->sandbox, id);
	text_copy(caller->sandbox_uid, sizeof caller->sandbox_uid, uid);
	return 0;
}
