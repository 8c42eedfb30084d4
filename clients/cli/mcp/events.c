#include "clients/cli/mcp/events.h"

#include <string.h>

#define DATA_FIELD "data: "

bool event_next(struct event_reader *reader, const uint8_t **data, size_t *length)
{
	struct buf *input = &reader->input;
	const size_t prefix = strlen(DATA_FIELD);
	while (reader->searched < input->length) {
		const uint8_t *line = input->data;
		const uint8_t *newline =
			memchr(line + reader->searched, '\n', input->length - reader->searched);
		reader->searched = newline == NULL ? input->length : 0;
		if (newline == NULL)
			break;
		size_t line_length = (size_t)(newline - line);
		buf_consume(input, line_length + 1);
		if (line_length > prefix && memcmp(line, DATA_FIELD, prefix) == 0) {
			*data = line + prefix;
			*length = line_length - prefix;
			return true;
		}
	}
	return false;
}
