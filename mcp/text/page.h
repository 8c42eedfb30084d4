/* A range of a file's lines, numbered, made in bounded memory as the file streams by. */
#pragma once

#include "base/encoding.h"

#define PAGE_LINES_MAX 1900
#define PAGE_BYTES_MAX 32000
#define PAGE_LINE_BYTES_MAX 2000
/* For a page of one line. It fits even if each byte is shown as three. */
#define PAGE_ONLY_LINE_BYTES_MAX 10000

/* The start of a line. In UTF-16, the count of bytes is not the file's. */
struct line_start {
	uint64_t lines; /* before it */
	uint64_t bytes;
};

/* Set the first four members in a zeroed one. */
struct page {
	uint64_t first; /* counted from 1 */
	uint64_t limit;
	uint64_t skipped; /* bytes at the start of each line */
	struct decoder decoder;

	struct buf text;
	uint64_t shown;
	uint64_t lines_seen;
	bool has_more;          /* the page is complete, and the file goes on */
	struct line_start rest; /* of the first line that is neither passed over nor shown */
	/* About the lines shown. */
	uint64_t crlf_lines;
	uint64_t lf_lines;
	bool has_latin1;
	bool lacks_final_newline;
	uint64_t cut_line;  /* the first that was cut, or 0, */
	uint64_t cut_after; /* and after how many of its bytes */

	struct buf line; /* the start of the current line */
	uint64_t line_bytes;
	bool after_return;
	bool only_returns; /* CR alone ends a line */
};

/* Call first, if the bytes do not begin where the file does. */
void page_resume(struct page *page, struct line_start start);
/* Call first, with the file's start. Lines end in CR if that has one, and no LF. */
void page_detect_line_end(struct page *page, const uint8_t *bytes, size_t length);
void page_add(struct page *page, const uint8_t *bytes, size_t length);
/* Call at the end of the file. */
void page_end(struct page *page);
void page_free(struct page *page);
