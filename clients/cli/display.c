#include "clients/cli/display.h"

#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define LINE_BYTES_MAX 2048
#define DELETE 0x7f

static bool is_control(const uint8_t *character, size_t length)
{
	if (length == 1)
		return character[0] < ' ' || character[0] == DELETE;
	if (length == 2)
		return character[0] == 0xc2 && character[1] < 0xa0;
	/* These break or reorder the line: U+2028 to U+202E, and U+2066 to U+2069. */
	return character[0] == 0xe2 &&
	       ((character[1] == 0x80 && character[2] >= 0xa8 && character[2] <= 0xae) ||
		(character[1] == 0x81 && character[2] >= 0xa6 && character[2] <= 0xa9));
}

void display_escape(struct buf *out, const char *text, size_t length)
{
	const uint8_t *bytes = (const uint8_t *)text;
	for (size_t i = 0; i < length;) {
		size_t size = utf8_char_length(bytes + i, length - i);
		if (size > 0 && !is_control(bytes + i, size)) {
			buf_append(out, bytes + i, size);
			i += size;
		} else if (bytes[i] == '\n' || bytes[i] == '\t') {
			buf_append_text(out, bytes[i++] == '\n' ? "\\n" : "\\t");
		} else {
			buf_printf(out, "\\x%02x", bytes[i++]);
		}
	}
}

PRINTF(3, 0)
static void print_line(FILE *out, const char *prefix, const char *format, va_list values)
{
	char line[LINE_BYTES_MAX];
	auto_buf struct buf safe = {0};
	vsnprintf(line, sizeof line, format, values);
	display_escape(&safe, line, strlen(line));
	fprintf(out, "%s%s\n", prefix, buf_text(&safe));
}

void complain(const char *format, ...)
{
	va_list values;
	va_start(values, format);
	print_line(stderr, "sandbar: ", format, values);
	va_end(values);
}

void display_line(const char *format, ...)
{
	va_list values;
	va_start(values, format);
	print_line(stdout, "", format, values);
	va_end(values);
}

static void print_json(const json_t *value, size_t layout)
{
	auto_free char *text = json_dumps(value, layout | JSON_ENSURE_ASCII);
	for (const char *next = text; *next != '\0'; next++) {
		if (*next == DELETE)
			fputs("\\u007F", stdout);
		else
			putchar(*next);
	}
	putchar('\n');
}

void display_json(const json_t *value)
{
	print_json(value, JSON_INDENT(2));
}

void display_json_line(const json_t *value)
{
	print_json(value, JSON_COMPACT);
}

static void format_value(struct buf *out, json_t *value)
{
	const char *key;
	size_t index;
	json_t *each;
	if (json_is_string(value))
		display_escape(out, json_string_value(value), json_string_length(value));
	else if (json_is_integer(value))
		buf_printf(out, "%lld", (long long)json_integer_value(value));
	else if (json_is_real(value))
		buf_printf(out, "%.15g", json_real_value(value));
	else if (json_is_boolean(value))
		buf_append_text(out, json_is_true(value) ? "true" : "false");
	else if (json_object_size(value) + json_array_size(value) == 0)
		buf_append_text(out, "-");
	json_array_foreach (value, index, each) {
		buf_append_text(out, index > 0 ? "," : "");
		format_value(out, each);
	}
	index = 0;
	json_object_foreach (value, key, each) {
		buf_append_text(out, index++ > 0 ? "," : "");
		display_escape(out, key, strlen(key));
		buf_append_text(out, "=");
		format_value(out, each);
	}
}

/* A NULL row is the titles. Returns the cell's width in characters. */
static size_t format_cell(struct buf *cell, const json_t *row, const struct column *column)
{
	cell->length = 0;
	if (row == NULL)
		buf_append_text(cell, column->title);
	else
		format_value(cell, json_object_get(row, column->member));
	size_t width = 0;
	for (size_t i = 0; i < cell->length; i++)
		width += (cell->data[i] & 0xc0) != 0x80;
	return width;
}

void display_table(const json_t *rows, const struct column *columns, size_t column_count)
{
	auto_free size_t *widths = mem_alloc(column_count * sizeof *widths);
	auto_buf struct buf cell = {0};
	for (int printing = 0; printing < 2; printing++) {
		for (size_t line = 0; line <= json_array_size(rows); line++) {
			const json_t *row = line == 0 ? NULL : json_array_get(rows, line - 1);
			for (size_t i = 0; i < column_count; i++) {
				size_t width = format_cell(&cell, row, &columns[i]);
				if (!printing)
					widths[i] = MAX(widths[i], width);
				else if (i + 1 == column_count)
					puts(buf_text(&cell));
				else
					printf("%s%*s", buf_text(&cell),
					       (int)(widths[i] - width) + 2, "");
			}
		}
	}
}
