#include "guest/files/text/nearest.h"

#include "base/json.h"
#include "base/utf8.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define QUOTE_BYTES_MAX 160
#define PAIRS 65536
#define BLANKS " \t\n"

size_t line_number_at(const struct buf *text, size_t offset)
{
	size_t number = 1;
	for (size_t i = 0; i < offset; i++)
		number += text->data[i] == '\n';
	return number;
}

static size_t line_length(const struct buf *text, size_t start)
{
	const uint8_t *end = memchr(text->data + start, '\n', text->length - start);
	return (end != NULL ? (size_t)(end - text->data) : text->length) - start;
}

/* As JSON, so that tabs and blanks at the end can be seen. Of a long line, the part at `offset`. */
static void quote_line(struct buf *out, const struct buf *text, size_t offset)
{
	const uint8_t *before = memrchr(text->data, '\n', offset);
	size_t start = before != NULL ? (size_t)(before - text->data) + 1 : 0;
	if (start == 0)
		start = utf8_bom_length((const char *)text->data);
	if (line_length(text, start) > QUOTE_BYTES_MAX && offset > start + QUOTE_BYTES_MAX / 2)
		start = offset - QUOTE_BYTES_MAX / 2;
	start += utf8_leftover_head(text->data + start, text->length - start);
	size_t length = MIN(line_length(text, start), QUOTE_BYTES_MAX);
	length -= utf8_unfinished_tail(text->data + start, length);
	auto_json json_t *line = json_from_bytes(text->data + start, length);
	auto_free char *quoted = json_dumps(line, JSON_ENCODE_ANY);
	buf_printf(out, "the nearest is line %zu: %s", line_number_at(text, offset), quoted);
}

/* The length of the longest start of `wanted` that is in the text, and where that ends there. */
static size_t longest_start(const struct buf *text, const char *wanted, size_t *end)
{
	size_t found = 0;
	for (size_t missing = strlen(wanted) + 1; missing - found > 1;) {
		size_t length = (found + missing) / 2;
		const uint8_t *place = memmem(text->data, text->length, wanted, length);
		if (place == NULL) {
			missing = length;
		} else {
			found = length;
			*end = (size_t)(place - text->data) + length;
		}
	}
	return found;
}

/* Steps to the next pair of neighbouring bytes, without regard to blanks or case. */
static bool next_pair(const uint8_t *line, size_t length, size_t *index, uint16_t *pair)
{
	while (*index < length && isspace(line[*index]))
		++*index;
	if (*index == length)
		return false;
	*pair = (uint16_t)(*pair << 8 | tolower(line[(*index)++]));
	return true;
}

/* Finds the line that has most of the wanted line's pairs and, among equals, is nearest in length.
 */
static bool find_similar(const struct buf *text, const char *wanted, size_t wanted_length,
			 size_t *offset)
{
	/* For each pair: 0 if it is not wanted, else a mark of the last line that had it. */
	auto_free size_t *seen = mem_alloc(PAIRS * sizeof *seen);
	size_t wanted_count = 0;
	size_t wanted_total = 0;
	uint16_t pair = 0;
	for (size_t i = 0; next_pair((const uint8_t *)wanted, wanted_length, &i, &pair);
	     wanted_total++) {
		wanted_count += seen[pair] == 0;
		seen[pair] = SIZE_MAX;
	}
	size_t best_shared = 0;
	size_t best_gap = 0;
	for (size_t start = 0, length; start < text->length; start += length + 1) {
		length = line_length(text, start);
		size_t shared = 0;
		size_t count = 0;
		pair = 0;
		for (size_t i = 0; next_pair(text->data + start, length, &i, &pair); count++) {
			if (seen[pair] != 0 && seen[pair] != start + 1) {
				seen[pair] = start + 1;
				shared++;
			}
		}
		size_t gap = MAX(count, wanted_total) - MIN(count, wanted_total);
		if (shared > best_shared || (shared == best_shared && gap < best_gap)) {
			best_shared = shared;
			best_gap = gap;
			*offset = start;
		}
	}
	return best_shared > 0 && best_shared * 3 >= wanted_count;
}

void describe_nearest(struct buf *out, const struct buf *text, const char *wanted)
{
	size_t blanks = strspn(wanted, BLANKS);
	size_t first_line = strcspn(wanted + blanks, "\n");
	size_t offset = 0;
	size_t matched = longest_start(text, wanted, &offset);
	if (matched > blanks + first_line) {
		buf_printf(out, "it differs from its line %zu on, and ",
			   line_number_at(&(struct buf){.data = (uint8_t *)wanted}, matched));
		quote_line(out, text, offset);
		return;
	}
	size_t start = 0;
	if (!find_similar(text, wanted + blanks, first_line, &start)) {
		buf_append_text(out, "no line is like it, so read the file again");
		return;
	}
	bool in_that_line = offset >= start && offset <= start + line_length(text, start);
	quote_line(out, text, in_that_line ? offset : start);
}
