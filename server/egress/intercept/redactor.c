#include "server/egress/intercept/redactor.h"

#include <openssl/evp.h>
#include <string.h>
#include <sys/param.h>

/* Anything shorter would be found in innocent text. */
#define CREDENTIAL_MIN 6
#define INNER_WORD_MIN 16
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define UNRESERVED LETTERS "0123456789-._~"
#define TOKEN_CHARACTERS UNRESERVED "+/"
#define HARMLESS_IN_HTML UNRESERVED " !#$%()*,/:;?@[]^{|}"

static void add_word_characters(struct redactor *redactor, const char *characters)
{
	for (; *characters != '\0'; characters++)
		redactor->in_word[(uint8_t)*characters] = true;
}

static void add_form(struct redactor *redactor, const char *text)
{
	for (size_t i = 0; i < redactor->count; i++)
		if (strcmp(redactor->forms[i], text) == 0)
			return;
	redactor->forms = mem_resize(redactor->forms, (redactor->count + 1) * sizeof(char *));
	redactor->forms[redactor->count++] = mem_strdup(text);
	redactor->longest = MAX(redactor->longest, strlen(text));
	add_word_characters(redactor, text);
}

/* The digits that are the same whatever surrounds it, when it starts at this offset. */
static void add_base64(struct redactor *redactor, const char *text, size_t offset)
{
	auto_free char *shifted = mem_printf("%*s%s", (int)offset, "", text);
	size_t length = strlen(shifted);
	auto_free char *digits = mem_alloc(2 * length + 4);
	EVP_EncodeBlock((uint8_t *)digits, (const uint8_t *)shifted, (int)length);
	digits[length * 4 / 3] = '\0';
	char *own = digits + (offset * 4 + 2) / 3;
	add_form(redactor, own);
	for (char *at = own; (at = strpbrk(at, "+/")) != NULL;)
		*at = *at == '+' ? '-' : '_';
	add_form(redactor, own);
}

static void add_hex_escaped(struct redactor *redactor, const char *text, const char *mark,
			    const char *kept)
{
	auto_buf struct buf upper = {0};
	auto_buf struct buf lower = {0};
	for (; *text != '\0'; text++) {
		bool is_kept = strchr(kept, *text) != NULL;
		buf_printf(&upper, is_kept ? "%s%c" : "%s%02X", is_kept ? "" : mark,
			   (uint8_t)*text);
		buf_printf(&lower, is_kept ? "%s%c" : "%s%02x", is_kept ? "" : mark,
			   (uint8_t)*text);
	}
	add_form(redactor, buf_text(&upper));
	add_form(redactor, buf_text(&lower));
}

static void add_json_escaped(struct redactor *redactor, const char *text, const char *escaped)
{
	auto_buf struct buf form = {0};
	for (; *text != '\0'; text++)
		buf_printf(&form, "%s%c", strchr(escaped, *text) != NULL ? "\\" : "", *text);
	add_form(redactor, buf_text(&form));
}

static void add_credential(struct redactor *redactor, const char *text)
{
	if (strlen(text) < CREDENTIAL_MIN)
		return;
	add_form(redactor, text);
	for (size_t offset = 0; offset < 3; offset++)
		add_base64(redactor, text, offset);
	add_hex_escaped(redactor, text, "%", UNRESERVED);
	add_hex_escaped(redactor, text, "%", UNRESERVED "/");
	/* JSON that is made safe for HTML, as .NET, Gson and Go write it. */
	add_hex_escaped(redactor, text, "\\u00", HARMLESS_IN_HTML "=");
	add_hex_escaped(redactor, text, "\\u00", HARMLESS_IN_HTML "+`");
	add_hex_escaped(redactor, text, "\\u00", HARMLESS_IN_HTML "=+`'");
	add_json_escaped(redactor, text, "\"\\");
	add_json_escaped(redactor, text, "\"\\/");
}

/* Some hosts take the key as the user, with a filler for a password. */
static void add_basic(struct redactor *redactor, const char *digits)
{
	auto_free char *user = mem_alloc(strlen(digits) + 4);
	char *colon =
		EVP_DecodeBlock((uint8_t *)user, (const uint8_t *)digits, (int)strlen(digits)) > 0
			? strchr(user, ':')
			: NULL;
	if (colon == NULL)
		return;
	*colon = '\0';
	const char *password = colon + 1;
	bool is_filler = strlen(password) <= 1 || strcmp(password, "x-oauth-basic") == 0;
	add_credential(redactor, is_filler ? user : password);
}

/* As in token="..." or session=... */
static void add_longest_word(struct redactor *redactor, const char *text)
{
	const char *longest = text;
	size_t length = 0;
	for (const char *at = text; *at != '\0'; at += strcspn(at, TOKEN_CHARACTERS)) {
		size_t span = strspn(at, TOKEN_CHARACTERS);
		longest = span > length ? at : longest;
		length = MAX(span, length);
		at += span;
	}
	auto_free char *word = mem_printf("%.*s", (int)length, longest);
	if (length >= INNER_WORD_MIN)
		add_credential(redactor, word);
}

void redactor_add(struct redactor *redactor, const char *value)
{
	/* What is held back must not depend on how much of a secret it matches, or a sandbox that
	 * can have guesses streamed back to it could learn the secret letter by letter. */
	add_word_characters(redactor, TOKEN_CHARACTERS "=%:\\");
	size_t scheme = strspn(value, LETTERS);
	bool has_scheme = scheme < INNER_WORD_MIN && value[scheme] == ' ' &&
			  strlen(value + scheme + 1) >= CREDENTIAL_MIN;
	const char *credential = has_scheme ? value + scheme + 1 : value;
	add_credential(redactor, credential);
	add_longest_word(redactor, credential);
	if (strncasecmp(value, "Basic ", 6) == 0)
		add_basic(redactor, credential);
}

static void mask_found(const struct redactor *redactor, const uint8_t *seen, uint8_t *masked,
		       size_t length)
{
	for (size_t i = 0; i < redactor->count; i++) {
		const char *form = redactor->forms[i];
		size_t size = strlen(form);
		for (const uint8_t *found = seen;
		     (found = memmem(found, length - (size_t)(found - seen), form, size)) != NULL;
		     found++)
			memset(masked + (found - seen), '*', size);
	}
}

void redactor_pass(struct redactor *redactor, const void *data, size_t length, struct buf *out)
{
	struct buf *seen = &redactor->seen;
	if (length == 0)
		return;
	buf_append(seen, data, length);
	buf_append(&redactor->masked, data, length);
	mask_found(redactor, seen->data, redactor->masked.data, seen->length);
	size_t done = seen->length;
	while (done > 0 && seen->length - done + 1 < redactor->longest &&
	       redactor->in_word[seen->data[done - 1]])
		done--;
	buf_append(out, redactor->masked.data, done);
	buf_consume(seen, done);
	buf_consume(&redactor->masked, done);
}

void redactor_end(struct redactor *redactor, struct buf *out)
{
	buf_append(out, redactor->masked.data, redactor->masked.length);
	buf_free(&redactor->seen);
	buf_free(&redactor->masked);
}

void redactor_mask(const struct redactor *redactor, uint8_t *data, size_t length)
{
	auto_buf struct buf seen = {0};
	buf_append(&seen, data, length);
	if (length > 0)
		mask_found(redactor, seen.data, data, length);
}

void redactor_free(struct redactor *redactor)
{
	for (size_t i = 0; i < redactor->count; i++)
		free(redactor->forms[i]);
	free(redactor->forms);
	buf_free(&redactor->seen);
	buf_free(&redactor->masked);
}
