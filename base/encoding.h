/* The encodings in which people save text, and the way from them to UTF-8. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>

enum encoding {
	ENCODING_UTF8, /* or Latin-1, which shows only byte by byte */
	ENCODING_UTF8_BOM,
	ENCODING_UTF16_LE,
	ENCODING_UTF16_BE,
	ENCODING_BINARY,
};

/* Judges by a file's first bytes. */
enum encoding encoding_detect(const uint8_t *bytes, size_t length);
const char *encoding_name(enum encoding encoding);

/* Set the encoding in a zeroed one. */
struct decoder {
	enum encoding encoding;
	bool has_half; /* `half` is the first byte of a UTF-16 unit */
	uint8_t half;
	uint16_t high_surrogate;
};

/* Turns UTF-16 into UTF-8, and passes anything else as it is. Pieces may be cut anywhere. */
void decode(struct decoder *decoder, struct buf *out, const uint8_t *bytes, size_t length);
void decode_end(struct decoder *decoder, struct buf *out);

/* Appends valid UTF-8, reading each byte that is not as Latin-1 (in Windows's extension of it).
 * Returns whether there was such a byte. */
bool append_utf8_or_latin1(struct buf *out, const uint8_t *bytes, size_t length);
void append_character(struct buf *out, uint32_t code_point);
