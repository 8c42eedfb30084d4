/* Masks secrets in a stream of bytes with as many asterisks, so that lengths stay true. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

/* A zeroed one is ready, and masks nothing. */
struct redactor {
	char **forms; /* the texts to find */
	size_t count;
	size_t longest;
	bool in_word[UINT8_MAX + 1];
	/* What is held back: as it came, and as it will leave. */
	struct buf seen;
	struct buf masked;
};

/* Takes a header's value, and looks for the credential in it: plain, in base64, and escaped for a
 * URL or for JSON. */
void redactor_add(struct redactor *redactor, const char *value);
/* Holds back an unfinished last word, up to the length of the longest form. */
void redactor_pass(struct redactor *redactor, const void *data, size_t length, struct buf *out);
/* Gives what was held back. Another stream may follow. */
void redactor_end(struct redactor *redactor, struct buf *out);
/* For bytes that stand alone. It does not disturb the stream. */
void redactor_mask(const struct redactor *redactor, uint8_t *data, size_t length);
void redactor_free(struct redactor *redactor);
