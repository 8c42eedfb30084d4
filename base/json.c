#include "base/json.h"

#include "base/utf8.h"

#include <string.h>

const char *json_get_text(const json_t *object, const char *key, const char *fallback)
{
	const char *text = json_string_value(json_object_get(object, key));
	return text != NULL ? text : fallback;
}

int64_t json_get_int(const json_t *object, const char *key, int64_t fallback)
{
	const json_t *value = json_object_get(object, key);
	return json_is_integer(value) ? json_integer_value(value) : fallback;
}

bool json_get_bool(const json_t *object, const char *key)
{
	return json_is_true(json_object_get(object, key));
}

json_t *json_from_bytes(const void *bytes, size_t length)
{
	auto_buf struct buf text = {0};
	utf8_append_valid(&text, bytes, length);
	return json_stringn_nocheck(buf_text(&text), text.length);
}

static int append_piece(const char *piece, size_t length, void *out)
{
	buf_append(out, piece, length);
	return 0;
}

void json_append(struct buf *out, const json_t *value)
{
	json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_ENCODE_ANY);
}

/* jansson's own limit is fixed when it is compiled. */
bool json_nests_deeper(const void *json, size_t length, size_t depth_max)
{
	const char *text = json;
	size_t depth = 0;
	bool in_string = false;
	for (size_t i = 0; i < length && depth <= depth_max; i++) {
		if (text[i] == '"')
			in_string = !in_string;
		else if (in_string)
			i += text[i] == '\\';
		else if (text[i] == '[' || text[i] == '{')
			depth++;
		else if ((text[i] == ']' || text[i] == '}') && depth > 0)
			depth--;
	}
	return depth > depth_max;
}

json_t *json_parse(const void *text, size_t length, size_t depth_max, struct error *err)
{
	if (json_nests_deeper(text, length, depth_max)) {
		fail(err, E_INVALID, "the JSON is nested more than %zu levels deep", depth_max);
		return NULL;
	}
	json_error_t problem;
	json_t *value = json_loadb(length > 0 ? text : "", length,
				   JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &problem);
	if (value == NULL)
		fail(err, E_INVALID, "invalid JSON at line %d, column %d: %s", problem.line,
		     problem.column, problem.text);
	return value;
}

json_t *json_from_error(const struct error *err)
{
	json_t *object = json_pack("{s:s, s:o}", "code", error_name(err->code), "message",
				   json_from_bytes(err->message, strlen(err->message)));
	if (err->has_offset)
		json_object_set_new(object, "offset", json_integer((json_int_t)err->offset));
	return object;
}

int json_to_error(const json_t *object, struct error *err)
{
	fail(err, error_from_name(json_get_text(object, "code", "")), "%s",
	     json_get_text(object, "message", "no reason was given"));
	int64_t offset = json_get_int(object, "offset", -1);
	err->has_offset = offset >= 0;
	err->offset = err->has_offset ? (uint64_t)offset : 0;
	return -1;
}
