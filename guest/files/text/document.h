/* A text file as an edit sees it: UTF-8, whatever it was saved as, and the way back to its bytes.
 */
#pragma once

#include "base/encoding.h"
#include "base/error.h"

/* How much of a file's start tells its encoding. */
#define SNIFF_BYTES (8 * KIB)

struct document {
	struct buf bytes; /* fill this in a zeroed one, and call document_decode */
	struct buf text;
	enum encoding encoding;
	bool plain_line_ends; /* in `text`, each is a line feed */
	bool ends_lines_in_cr;
	bool is_latin1;
};

/* Fails for a binary file. May be called again. */
int document_decode(struct document *document, bool plain_line_ends, struct error *err);
void document_free(struct document *document);
#define auto_document __attribute__((cleanup(document_free)))

/* Builds a changed copy of a document's bytes, from start to end. Set `document` and `out`. */
struct rewrite {
	const struct document *document;
	struct buf *out;
	size_t byte_offset;
	size_t text_offset;
	const char *line_end;  /* the latest that was seen */
	size_t line_end_known; /* `line_end` holds for bytes before this offset */
};

/* Copies the bytes behind the text up to `text_offset`, untouched. */
void rewrite_keep(struct rewrite *rewrite, size_t text_offset);
/* Puts `text` in the place of the next `old_length` bytes of the document's text, with the encoding
 * and the line ends that the file has there. Fails if its encoding lacks a character. */
int rewrite_replace(struct rewrite *rewrite, size_t old_length, const char *text, size_t length,
		    struct error *err);
