#include "guest/files/text/substitute.h"

#include "guest/files/text/nearest.h"

#include <string.h>

#define NOWHERE SIZE_MAX
#define LINES_NAMED_MAX 8

static size_t find(const struct buf *text, size_t from, const char *wanted, size_t length)
{
	const uint8_t *place = memmem(text->data + from, text->length - from, wanted, length);
	return place == NULL ? NOWHERE : (size_t)(place - text->data);
}

static char *with_plain_line_ends(const char *text)
{
	char *plain = mem_strdup(text);
	char *end = plain;
	for (; *text != '\0'; text++)
		if (text[0] != '\r' || text[1] != '\n')
			*end++ = *text;
	*end = '\0';
	return plain;
}

/* A second match counts even if it overlaps the first. */
static int check_unique(const struct buf *text, size_t first, const char *wanted, struct error *err)
{
	size_t length = strlen(wanted);
	size_t next = find(text, first + 1, wanted, length);
	if (next == NOWHERE)
		return 0;
	auto_buf struct buf lines = {0};
	buf_printf(&lines, "%zu", line_number_at(text, first));
	size_t count = 1;
	for (; next != NOWHERE; next = find(text, next + length, wanted, length))
		if (++count <= LINES_NAMED_MAX)
			buf_printf(&lines, ", %zu", line_number_at(text, next));
	return fail(
		err, E_CONFLICT,
		"old_string is there %zu times, at lines %s%s: add text around it to choose one, "
		"or set replace_all",
		count, buf_text(&lines), count > LINES_NAMED_MAX ? " and more" : "");
}

/* Whether the text may not be cut before this byte. */
static bool is_inside_symbol(const char *text, size_t offset)
{
	return ((uint8_t)text[offset] & 0xc0) == 0x80 ||
	       (offset > 0 && text[offset] == '\n' && text[offset - 1] == '\r');
}

/* What the old and the new text share at each end. Those bytes are not touched at all. */
struct margins {
	size_t head;
	size_t tail;
};

static struct margins find_margins(const char *old_text, const char *new_text)
{
	size_t old_length = strlen(old_text);
	size_t new_length = strlen(new_text);
	size_t head = 0;
	while (old_text[head] != '\0' && old_text[head] == new_text[head])
		head++;
	while (head > 0 && is_inside_symbol(new_text, head))
		head--;
	size_t tail = 0;
	while (head + tail < old_length && head + tail < new_length &&
	       old_text[old_length - tail - 1] == new_text[new_length - tail - 1])
		tail++;
	while (tail > 0 && is_inside_symbol(new_text, new_length - tail))
		tail--;
	return (struct margins){head, tail};
}

static int replace(const struct document *document, struct substitution *change,
		   const char *old_text, const char *new_text, struct buf *out, struct error *err)
{
	const struct buf *text = &document->text;
	size_t old_length = strlen(old_text);
	size_t place = find(text, 0, old_text, old_length);
	if (place == NOWHERE) {
		auto_buf struct buf hint = {0};
		describe_nearest(&hint, text, old_text);
		return fail(err, E_CONFLICT, "old_string is not there; %s", buf_text(&hint));
	}
	if (!change->everywhere && check_unique(text, place, old_text, err) < 0)
		return -1;
	change->first_line = line_number_at(text, place);
	change->count = 0;

	struct margins same = find_margins(old_text, new_text);
	size_t added = strlen(new_text) - same.head - same.tail;
	struct rewrite rewrite = {.document = document, .out = out};
	for (; place != NOWHERE && out->length <= EDIT_BYTES_MAX; change->count++) {
		rewrite_keep(&rewrite, place + same.head);
		if (rewrite_replace(&rewrite, old_length - same.head - same.tail,
				    new_text + same.head, added, err) < 0)
			return -1;
		place = find(text, place + old_length, old_text, old_length);
	}
	rewrite_keep(&rewrite, text->length);
	if (out->length > EDIT_BYTES_MAX)
		return fail(err, E_TOO_LARGE, "it would grow past %zu MiB: use sed in a command",
			    EDIT_BYTES_MAX / MIB);
	return 0;
}

int substitute(struct document *document, struct substitution *change, struct buf *out,
	       struct error *err)
{
	const char *old_text = change->old_text;
	if (old_text[0] == '\0' || strcmp(old_text, change->new_text) == 0)
		return fail(err, E_INVALID,
			    "old_string must not be empty, and new_string must differ from it");
	/* Someone who spells out the file's own carriage returns means both texts to the byte. */
	bool spells_returns = strchr(old_text, '\r') != NULL;
	if (document_decode(document, !spells_returns, err) < 0)
		return -1;
	if (!spells_returns || find(&document->text, 0, old_text, strlen(old_text)) != NOWHERE)
		return replace(document, change, old_text, change->new_text, out, err);
	auto_free char *plain_old = with_plain_line_ends(old_text);
	auto_free char *plain_new = with_plain_line_ends(change->new_text);
	if (document_decode(document, true, err) < 0)
		return -1;
	return replace(document, change, plain_old, plain_new, out, err);
}
