#include "mcp/text/page.h"

#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define NUL_SYMBOL 0x2400

static bool wants_line(const struct page *page)
{
	return !page->has_more && page->lines_seen + 1 >= page->first;
}

static void append_content(struct page *page, const uint8_t *bytes, size_t length)
{
	while (length > 0) {
		size_t size = strnlen((const char *)bytes, length);
		page->has_latin1 |= append_utf8_or_latin1(&page->text, bytes, size);
		if (size < length) {
			append_character(&page->text, NUL_SYMBOL);
			size++;
		}
		bytes += size;
		length -= size;
	}
}

static void show_line(struct page *page, bool has_newline)
{
	bool crlf = has_newline && page->after_return;
	uint64_t total = page->line_bytes - crlf;
	total -= MIN(total, page->skipped);
	size_t kept = MIN(page->line.length, total);
	if (kept < total)
		kept -= utf8_unfinished_tail(page->line.data, kept);
	const char *line = buf_text(&page->line);
	bool starts_file = page->lines_seen == 0 && page->skipped == 0;
	size_t mark = starts_file ? utf8_bom_length(line) : 0;

	size_t before = page->text.length;
	buf_printf(&page->text, "%" PRIu64 "\t", page->lines_seen + 1);
	append_content(page, page->line.data + mark, kept - mark);
	if (kept < total)
		buf_printf(&page->text, " [line cut: %" PRIu64 " more bytes]", total - kept);
	buf_append_u8(&page->text, '\n');
	if (page->text.length > PAGE_BYTES_MAX) {
		page->text.length = before;
		page->has_more = true;
		return;
	}
	page->shown++;
	if (kept < total && page->cut_line == 0) {
		page->cut_line = page->lines_seen + 1;
		page->cut_after = page->skipped + kept;
	}
	page->crlf_lines += crlf;
	page->lf_lines += has_newline && !crlf;
	page->lacks_final_newline = !has_newline;
}

static void end_line(struct page *page, bool has_newline)
{
	if (wants_line(page))
		show_line(page, has_newline);
	page->lines_seen++;
	if (!page->has_more)
		page->rest = (struct line_start){page->lines_seen,
						 page->rest.bytes + page->line_bytes + has_newline};
	page->line.length = 0;
	page->line_bytes = 0;
	page->after_return = false;
}

static void extend_line(struct page *page, const uint8_t *bytes, size_t length)
{
	if (page->shown == MIN(page->limit, PAGE_LINES_MAX))
		page->has_more = true;
	size_t width = page->limit == 1 ? PAGE_ONLY_LINE_BYTES_MAX : PAGE_LINE_BYTES_MAX;
	size_t passed = MIN(length, page->skipped - MIN(page->skipped, page->line_bytes));
	if (wants_line(page))
		buf_append(&page->line, bytes + passed,
			   MIN(length - passed, width - page->line.length));
	page->line_bytes += length;
	if (length > 0)
		page->after_return = bytes[length - 1] == '\r';
}

static void split_lines(struct page *page, struct buf *text)
{
	while (text->length > 0) {
		const uint8_t *newline =
			memchr(text->data, page->only_returns ? '\r' : '\n', text->length);
		size_t length = newline != NULL ? (size_t)(newline - text->data) : text->length;
		extend_line(page, text->data, length);
		if (newline == NULL)
			return;
		end_line(page, true);
		buf_consume(text, length + 1);
	}
}

void page_resume(struct page *page, struct line_start start)
{
	page->rest = start;
	page->lines_seen = start.lines;
}

void page_detect_line_end(struct page *page, const uint8_t *bytes, size_t length)
{
	struct decoder decoder = page->decoder;
	auto_buf struct buf text = {0};
	decode(&decoder, &text, bytes, length);
	const char *start = buf_text(&text);
	page->only_returns = !memchr(start, '\n', text.length) && memchr(start, '\r', text.length);
}

void page_add(struct page *page, const uint8_t *bytes, size_t length)
{
	auto_buf struct buf text = {0};
	decode(&page->decoder, &text, bytes, length);
	split_lines(page, &text);
}

void page_end(struct page *page)
{
	auto_buf struct buf text = {0};
	decode_end(&page->decoder, &text);
	split_lines(page, &text);
	if (page->line_bytes > 0)
		end_line(page, false);
}

void page_free(struct page *page)
{
	buf_free(&page->text);
	buf_free(&page->line);
}
