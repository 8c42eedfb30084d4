#include "mcp/text/clean.h"

#include "base/encoding.h"
#include "base/utf8.h"

#include <string.h>
#include <sys/param.h>

#define ESCAPE 0x1b
#define DELETE 0x7f
#define CONTROL_SYMBOLS 0x2400
#define DELETE_SYMBOL 0x2421
#define COLOUR_CODE_MAX 64

struct line {
	struct buf *out;
	size_t start;
	bool redrawing; /* the cursor went back, so the next text replaces the line */
};

static size_t skip_range(const uint8_t *raw, size_t length, size_t at, uint8_t low, uint8_t high)
{
	while (at < length && raw[at] >= low && raw[at] <= high)
		at++;
	return at;
}

/* A title or a link. One that is never ended must not swallow the text after it. */
static size_t string_sequence_length(const uint8_t *raw, size_t length)
{
	size_t end = skip_range(raw, length, 2, ' ', 0xff);
	if (end < length && raw[end] == '\a')
		return end + 1;
	return end + 1 < length && raw[end] == ESCAPE && raw[end + 1] == '\\' ? end + 2 : 2;
}

/* `raw` starts with ESCAPE. The grammar is ECMA-48's. */
static size_t sequence_length(const uint8_t *raw, size_t length)
{
	if (length < 2)
		return length;
	if (raw[1] != '\0' && strchr("]PX^_", raw[1]) != NULL)
		return string_sequence_length(raw, length);
	size_t end = raw[1] == '[' ? skip_range(raw, length, 2, ' ', '?')
				   : skip_range(raw, length, 1, ' ', '/');
	return end + (end < length && raw[end] >= '0' && raw[end] <= '~');
}

static bool restarts_line(const uint8_t *sequence, size_t length)
{
	static const char *const restarts[] = {"\x1b[G", "\x1b[0G", "\x1b[1G", "\x1b[2K"};
	for (size_t i = 0; i < COUNT(restarts); i++)
		if (length == strlen(restarts[i]) && memcmp(sequence, restarts[i], length) == 0)
			return true;
	return false;
}

static void erase_character(struct line *line)
{
	struct buf *out = line->out;
	while (out->length > line->start)
		if ((out->data[--out->length] & 0xc0) != 0x80)
			return;
}

static size_t draw(struct line *line, const uint8_t *raw, size_t length)
{
	if (line->redrawing)
		line->out->length = line->start;
	line->redrawing = false;
	size_t size = 0;
	while (size < length && (raw[size] == '\t' || (raw[size] >= ' ' && raw[size] != DELETE)))
		size++;
	if (size > 0)
		utf8_append_valid(line->out, raw, size);
	else
		append_character(line->out,
				 raw[0] == DELETE ? DELETE_SYMBOL : CONTROL_SYMBOLS + raw[0]);
	return MAX(size, 1);
}

/* Returns how many bytes it took. */
static size_t clean_some(struct line *line, const uint8_t *raw, size_t length)
{
	switch (raw[0]) {
	case '\n':
		buf_append_u8(line->out, '\n');
		*line = (struct line){.out = line->out, .start = line->out->length};
		return 1;
	case '\r':
		line->redrawing = true;
		return 1;
	case '\b':
		erase_character(line);
		return 1;
	case '\a':
		return 1;
	case ESCAPE:
		length = sequence_length(raw, length);
		line->redrawing |= restarts_line(raw, length);
		return length;
	default:
		return draw(line, raw, length);
	}
}

void clean_append(struct buf *out, const uint8_t *raw, size_t length)
{
	struct line line = {.out = out, .start = out->length};
	for (size_t done = 0; done < length;)
		done += clean_some(&line, raw + done, length - done);
}

size_t clean_unfinished_tail(const uint8_t *raw, size_t length)
{
	for (size_t tail = 1; tail <= MIN(length, COLOUR_CODE_MAX); tail++) {
		const uint8_t *start = raw + length - tail;
		if (start[0] == ESCAPE &&
		    (tail == 1 ||
		     (start[1] == '[' && skip_range(start, tail, 2, ' ', '?') == tail)))
			return tail;
	}
	return utf8_unfinished_tail(raw, length);
}

static size_t cleaned_size(const uint8_t *raw, size_t length)
{
	auto_buf struct buf cleaned = {0};
	clean_append(&cleaned, raw, length);
	return cleaned.length;
}

static size_t fit_line_start(const uint8_t *line, size_t length, size_t room)
{
	for (size_t size = MIN(length, room);; size /= 2) {
		size -= clean_unfinished_tail(line, size);
		if (cleaned_size(line, size) <= room)
			return size;
	}
}

static size_t fit_line_end(const uint8_t *line, size_t length, size_t room)
{
	for (size_t size = MIN(length, room);; size /= 2) {
		size -= utf8_leftover_head(line + length - size, size);
		if (cleaned_size(line + length - size, size) <= room)
			return size;
	}
}

size_t clean_fit_head(const uint8_t *raw, size_t length, struct budget budget)
{
	size_t taken = 0;
	size_t room = budget.bytes;
	for (size_t lines = 0; taken < length && lines < budget.lines; lines++) {
		const uint8_t *line = raw + taken;
		const uint8_t *newline = memchr(line, '\n', length - taken);
		size_t size = newline != NULL ? (size_t)(newline - line) + 1 : length - taken;
		size_t cost = cleaned_size(line, size);
		if (cost > room)
			return taken +
			       (room > budget.bytes / 2 ? fit_line_start(line, size, room) : 0);
		taken += size;
		room -= cost;
	}
	return taken;
}

size_t clean_fit_tail(const uint8_t *raw, size_t length, struct budget budget)
{
	size_t taken = 0;
	size_t room = budget.bytes;
	for (size_t lines = 0; taken < length && lines < budget.lines; lines++) {
		const uint8_t *newline = memrchr(raw, '\n', length - taken - 1);
		const uint8_t *line = newline != NULL ? newline + 1 : raw;
		size_t size = length - taken - (size_t)(line - raw);
		size_t cost = cleaned_size(line, size);
		if (cost > room)
			return taken +
			       (room > budget.bytes / 2 ? fit_line_end(line, size, room) : 0);
		taken += size;
		room -= cost;
	}
	return taken;
}
