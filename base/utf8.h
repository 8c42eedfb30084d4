/* Turning arbitrary bytes into valid UTF-8. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

/* The length of the valid character at the start of `bytes`, or 0 if there is none. */
size_t utf8_char_length(const uint8_t *bytes, size_t length);
/* How many bytes at the start are valid characters. */
size_t utf8_valid_prefix(const uint8_t *bytes, size_t length);
bool utf8_is_valid(const void *bytes, size_t length);
/* Appends the bytes, with U+FFFD for each one that is not part of a valid character. */
void utf8_append_valid(struct buf *out, const void *bytes, size_t length);

/* Of the byte order mark that Windows tools put before text: 3, or 0 if there is none. */
size_t utf8_bom_length(const char *text);

/* For cutting on character boundaries: how many bytes (0 to 3) at the end begin a character without
 * finishing it, and how many at the start finish one that began earlier. */
size_t utf8_unfinished_tail(const uint8_t *bytes, size_t length);
size_t utf8_leftover_head(const uint8_t *bytes, size_t length);

/* File names are bytes and JSON is text. In the text form of a name, a byte that is not valid UTF-8
 * is U+FFFD and two hex digits; so is each byte of a real U+FFFD. The two functions are inverses.
 */
void utf8_escape_name(struct buf *text, const void *name, size_t length);
void utf8_unescape_name(struct buf *name, const char *text);
