#include "server/egress/intercept/range.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#define DIGITS_MAX 18
#define ABSENT UINT64_MAX

static uint64_t read_number(const char **text)
{
	size_t digits = strspn(*text, "0123456789");
	if (digits == 0 || digits > DIGITS_MAX)
		return ABSENT;
	*text += digits;
	return strtoull(*text - digits, NULL, 10);
}

/* Reads "FIRST-LAST" after `unit`, where either may be absent. Returns what follows, or NULL. */
static const char *read_span(const char *text, const char *unit, uint64_t *first, uint64_t *last)
{
	if (text == NULL || strncasecmp(text, unit, strlen(unit)) != 0)
		return NULL;
	text += strlen(unit);
	*first = read_number(&text);
	if (*text++ != '-')
		return NULL;
	*last = read_number(&text);
	return text;
}

void range_widen(struct range *range, const char *header, size_t margin, struct buf *out)
{
	const char *rest = read_span(header, "bytes=", &range->first, &range->last);
	if (rest == NULL || *rest != '\0')
		return;
	if (range->first == ABSENT && range->last != ABSENT && range->last > 0) {
		range->asked = true;
		range->suffix = range->last;
		buf_printf(out, "Range: bytes=-%" PRIu64 "\r\n", range->suffix + margin);
	} else if (range->first != ABSENT && range->first <= range->last) {
		range->asked = true;
		buf_printf(out, "Range: bytes=%" PRIu64 "-",
			   range->first - MIN(range->first, margin));
		if (range->last != ABSENT)
			buf_printf(out, "%" PRIu64, range->last + margin);
		buf_append_text(out, "\r\n");
	}
}

int range_narrow(struct range *range, const char *content_range, struct buf *out)
{
	uint64_t start;
	uint64_t end;
	const char *total = read_span(content_range, "bytes ", &start, &end);
	if (total == NULL || *total != '/' || end == ABSENT || start > end)
		return 0;
	uint64_t first = range->suffix > 0 ? end + 1 - MIN(range->suffix, end + 1) : range->first;
	uint64_t last = range->suffix > 0 ? end : MIN(range->last, end);
	first = MAX(first, start);
	range->narrowed = true;
	if (first > last) {
		buf_printf(out, "Content-Range: bytes *%s\r\n", total);
		return 416;
	}
	range->to_skip = first - start;
	range->to_keep = last - first + 1;
	buf_printf(out, "Content-Range: bytes %" PRIu64 "-%" PRIu64 "%s\r\n", first, last, total);
	return 206;
}

void range_trim(struct range *range, struct buf *body)
{
	if (!range->narrowed)
		return;
	size_t skipped = MIN(range->to_skip, body->length);
	buf_consume(body, skipped);
	range->to_skip -= skipped;
	body->length = MIN(range->to_keep, body->length);
	range->to_keep -= body->length;
}
