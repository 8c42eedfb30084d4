#include "clients/cli/setup/format.h"

#include <string.h>

json_t *value_at(const json_t *root, const json_t *path, size_t depth)
{
	json_t *value = (json_t *)root;
	for (size_t i = 0; i < depth && value != NULL; i++) {
		const json_t *step = json_array_get(path, i);
		value = json_is_string(step)
				? json_object_get(value, json_string_value(step))
				: json_array_get(value, (size_t)json_integer_value(step));
	}
	return value;
}

json_t *path_prefix(const json_t *path, size_t depth)
{
	json_t *prefix = json_array();
	for (size_t i = 0; i < depth; i++)
		json_array_append(prefix, json_array_get(path, i));
	return prefix;
}

void text_splice(struct buf *text, size_t start, size_t end, const char *part)
{
	auto_buf struct buf old = buf_take(text);
	const char *whole = buf_text(&old);
	buf_append(text, whole, start);
	buf_append_text(text, part);
	buf_append(text, whole + end, old.length - end);
}

const char *text_line_end(const char *text)
{
	return strstr(text, "\r\n") != NULL ? "\r\n" : "\n";
}
