#include "server/e2b/multipart.h"

#include "base/id.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define HEAD_BYTES_MAX (16 * KIB)
#define LINE_END "\r\n"
#define HEAD_END "\r\n\r\n"

/* Reads a value, quoted or not, and returns what follows it. */
static const char *read_value(const char *text, struct buf *value)
{
	if (*text != '"') {
		size_t length = strcspn(text, "; \t\r");
		buf_append(value, text, length);
		return text + length;
	}
	for (text++; *text != '\0' && *text != '"'; text++) {
		text += text[0] == '\\' && (text[1] == '\\' || text[1] == '"');
		buf_append_u8(value, (uint8_t)*text);
	}
	return text + (*text == '"');
}

/* Of a header such as `form-data; name="file"`, which ends with its line. */
static void find_parameter(const char *header, const char *name, struct buf *value)
{
	for (const char *text = header + strcspn(header, ";\r"); *text == ';';
	     text += strcspn(text, ";\r")) {
		text += 1 + strspn(text + 1, " \t");
		size_t length = strcspn(text, "=;\r");
		bool is_wanted = length == strlen(name) && strncasecmp(text, name, length) == 0;
		text += length;
		if (*text == '=')
			text = read_value(text + 1, value);
		if (is_wanted)
			return;
		buf_free(value);
	}
}

int multipart_begin(struct multipart *reader, const char *content_type, struct error *err)
{
	auto_buf struct buf boundary = {0};
	find_parameter(content_type, "boundary", &boundary);
	*reader = (struct multipart){0};
	int length = snprintf(reader->delimiter, sizeof reader->delimiter, LINE_END "--%s",
			      buf_text(&boundary));
	if (boundary.length == 0 || (size_t)length >= sizeof reader->delimiter)
		return fail(err, E_INVALID, "Content-Type needs a boundary of 1 to 70 characters");
	return 0;
}

/* Clients write quotes and control characters as percent escapes, and leave a real % as it is. */
static void read_file_name(const char *head, struct buf *name)
{
	const char *header = strcasestr(head, LINE_END "content-disposition:");
	auto_buf struct buf escaped = {0};
	if (header != NULL)
		find_parameter(header + strlen(LINE_END), "filename", &escaped);
	for (const char *text = buf_text(&escaped); *text != '\0'; text++) {
		bool is_escape = strncmp(text, "%22", 3) == 0 || strncmp(text, "%0A", 3) == 0 ||
				 strncmp(text, "%0D", 3) == 0 || strncmp(text, "%09", 3) == 0;
		buf_append_u8(name,
			      is_escape ? (uint8_t)(hex_value(text[1]) * 16 + hex_value(text[2]))
					: (uint8_t)*text);
		text += is_escape ? 2 : 0;
	}
}

static int read_head(struct multipart *reader, struct buf *input, struct multipart_event *event,
		     struct error *err)
{
	if (input->length < 2)
		return 0;
	if (memcmp(input->data, "--", 2) == 0) {
		event->kind = MULTIPART_END;
		return 0;
	}
	const uint8_t *end =
		memmem(input->data, MIN(input->length, HEAD_BYTES_MAX), HEAD_END, strlen(HEAD_END));
	if (end == NULL)
		return input->length < HEAD_BYTES_MAX
			       ? 0
			       : fail(err, E_INVALID, "a part's headers are over 16 KiB");
	size_t length = (size_t)(end - input->data);
	auto_buf struct buf head = {0};
	buf_append(&head, input->data, length);
	buf_consume(input, length + strlen(HEAD_END));
	read_file_name(buf_text(&head), &event->bytes);
	event->kind = MULTIPART_PART;
	reader->place = MULTIPART_IN_PART;
	return 0;
}

/* How much of the input certainly comes before the next delimiter. */
static size_t length_before_delimiter(const struct multipart *reader, const struct buf *input)
{
	size_t size = strlen(reader->delimiter);
	if (input->length < size)
		return 0;
	const uint8_t *found = memmem(input->data, input->length, reader->delimiter, size);
	return found != NULL ? (size_t)(found - input->data) : input->length - size + 1;
}

static bool skip_delimiter(struct multipart *reader, struct buf *input, const char *delimiter)
{
	size_t size = strlen(delimiter);
	if (input->length < size || memcmp(input->data, delimiter, size) != 0)
		return false;
	buf_consume(input, size);
	reader->place = MULTIPART_AFTER_DELIMITER;
	return true;
}

int multipart_next(struct multipart *reader, struct buf *input, struct multipart_event *event,
		   struct error *err)
{
	if (reader->place == MULTIPART_AT_START && input->length >= strlen(reader->delimiter) &&
	    !skip_delimiter(reader, input, reader->delimiter + strlen(LINE_END)))
		reader->place = MULTIPART_IN_PREAMBLE;
	if (reader->place == MULTIPART_IN_PREAMBLE) {
		buf_consume(input, length_before_delimiter(reader, input));
		skip_delimiter(reader, input, reader->delimiter);
	}
	if (reader->place == MULTIPART_AFTER_DELIMITER)
		return read_head(reader, input, event, err);
	if (reader->place != MULTIPART_IN_PART)
		return 0;
	size_t length = length_before_delimiter(reader, input);
	if (length > 0) {
		event->kind = MULTIPART_DATA;
		buf_append(&event->bytes, input->data, length);
		buf_consume(input, length);
	} else if (skip_delimiter(reader, input, reader->delimiter)) {
		event->kind = MULTIPART_PART_END;
	}
	return 0;
}
