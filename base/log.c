#include "base/log.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/utf8.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define VALUE_MAX 1024

static const char *const level_names[] = {"debug", "info", "warn", "error"};
static enum log_level lowest_level = LOG_LEVEL_INFO;

int log_set_level(const char *name)
{
	for (size_t level = 0; level < COUNT(level_names); level++) {
		if (strcmp(level_names[level], name) == 0) {
			lowest_level = (enum log_level)level;
			return 0;
		}
	}
	return -1;
}

static void append_field(struct buf *line, const char *key, const char *value)
{
	auto_buf struct buf text = {0};
	utf8_append_valid(&text, value, strnlen(value, VALUE_MAX));
	buf_printf(line, ",\"%s\":\"", key);
	for (size_t i = 0; i < text.length; i++) {
		uint8_t byte = text.data[i];
		if (byte == '"' || byte == '\\')
			buf_printf(line, "\\%c", byte);
		else if (byte < ' ' || byte == 0x7f)
			buf_printf(line, "\\u%04x", byte);
		else
			buf_append_u8(line, byte);
	}
	buf_append_u8(line, '"');
}

void log_write(enum log_level level, const char *const *fields)
{
	if (level < lowest_level)
		return;
	char time[TIME_TEXT_SIZE];
	auto_buf struct buf line = {0};
	buf_printf(&line, "{\"time\":\"%s\"", clock_format(clock_wall_ms(), time));
	append_field(&line, "level", level_names[level]);
	append_field(&line, "event", fields[0]);
	for (const char *const *pair = fields + 1; pair[0] != NULL; pair += 2)
		if (pair[1] != NULL)
			append_field(&line, pair[0], pair[1]);
	buf_append_text(&line, "}\n");
	fd_write_all(STDERR_FILENO, line.data, line.length);
}

const char *log_format_number(char text[24], long long number)
{
	snprintf(text, 24, "%lld", number);
	return text;
}
