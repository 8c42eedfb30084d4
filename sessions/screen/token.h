/* Splits a terminal's output into text and escape sequences. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TOKEN_VALUES_MAX 48
#define TOKEN_VALUE_MAX 9999

struct token {
	enum {
		TOKEN_TEXT,  /* with control characters, but no shift and no unfinished character */
		TOKEN_SHIFT, /* SO or SI, in `final` */
		TOKEN_ESCAPE, /* ESC, an optional intermediate, a final */
		TOKEN_CSI,
		TOKEN_IGNORED, /* a string such as a title, or something malformed */
	} kind;
	/* 0 where there is none. */
	char leader;
	char intermediate;
	char final;
	/* At least one. A missing value is 0. */
	size_t count;
	int values[TOKEN_VALUES_MAX];
	bool follows_colon[TOKEN_VALUES_MAX];
};

/* Returns the length of the token at the start of `data`, or 0 if more must come to finish it.
 * That never takes more than 1 MiB. */
size_t token_read(const uint8_t *data, size_t length, struct token *token);
bool token_is_csi(const struct token *token, char leader, char intermediate, char final);
