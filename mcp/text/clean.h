/* A process's raw output as a model should read it: valid UTF-8 with no escape sequences, only the
 * last drawing of each line, and a visible symbol for any other control character. */
#pragma once

#include "base/buf.h"

void clean_append(struct buf *out, const uint8_t *raw, size_t length);

/* How many bytes at the end begin a character or a colour code without finishing it. */
size_t clean_unfinished_tail(const uint8_t *raw, size_t length);

/* Limits on cleaned text. */
struct budget {
	size_t bytes;
	size_t lines;
};

/* How many raw bytes, from the start or from the end, fit the budget once they are cleaned. The
 * cut is between lines unless that would leave half the budget unused, and never in a character. */
size_t clean_fit_head(const uint8_t *raw, size_t length, struct budget budget);
size_t clean_fit_tail(const uint8_t *raw, size_t length, struct budget budget);
