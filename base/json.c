#include "base/json.h"

#include "base/utf8.h"

#include <string.h>
#include <sys/param.h>

#define ESCAPE_MAX (sizeof "\\u0000" - 1)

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

bool json_text_is(const json_t *object, const char *key, const char *text)
{
	return strcmp(json_get_text(object, key, ""), text) == 0;
}

bool json_array_has_text(const json_t *array, const char *text)
{
	for (size_t i = 0; i < json_array_size(array); i++) {
		const char *item = json_string_value(json_array_get(array, i));
		if (item != NULL && strcmp(item, text) == 0)
			return true;
	}
	return false;
}

json_t *json_from_bytes(const void *bytes, size_t length)
{
	auto_buf struct buf text = {0};
	utf8_append_valid(&text, bytes, length);
	return json_stringn_nocheck(buf_text(&text), text.length);
}

json_t *json_from_text(const char *text)
{
	return json_from_bytes(text, strlen(text));
}

json_t *json_text_or_null(const char *text)
{
	return text[0] != '\0' ? json_from_text(text) : json_null();
}

static int append_piece(const char *piece, size_t length, void *out)
{
	buf_append(out, piece, length);
	return 0;
}

/* Writes at most ESCAPE_MAX bytes, and returns their end. */
static uint8_t *escape(uint8_t *out, uint8_t byte)
{
	static const uint8_t letters[] = {['\b'] = 'b', ['\t'] = 't', ['\n'] = 'n', ['\f'] = 'f',
					  ['\r'] = 'r', ['"'] = '"',  ['\\'] = '\\'};
	if (byte >= ' ' && byte != '"' && byte != '\\') {
		*out++ = byte;
	} else if (letters[byte] != 0) {
		*out++ = '\\';
		*out++ = letters[byte];
	} else {
		out = (uint8_t *)stpcpy((char *)out, "\\u00");
		*out++ = '0' + byte / 16;
		*out++ = "0123456789ABCDEF"[byte % 16];
	}
	return out;
}

/* jansson calls snprintf for each control character, and so takes 0.2 s for a MiB of them. */
static void append_string(struct buf *out, const char *text, size_t length)
{
	buf_append_u8(out, '"');
	for (size_t done = 0; done < length;) {
		size_t stop = MIN(length, done + 4 * KIB);
		uint8_t *start = buf_reserve(out, ESCAPE_MAX * (stop - done));
		uint8_t *end = start;
		for (; done < stop; done++)
			end = escape(end, (uint8_t)text[done]);
		out->length += (size_t)(end - start);
	}
	buf_append_u8(out, '"');
}

static void append_value(struct buf *out, const json_t *value, bool sorted);

static int compare_keys(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void append_object(struct buf *out, const json_t *object, bool sorted)
{
	auto_free const char **keys = mem_alloc((json_object_size(object) + 1) * sizeof *keys);
	size_t count = 0;
	const char *key;
	json_t *member;
	json_object_foreach ((json_t *)object, key, member)
		keys[count++] = key;
	if (sorted)
		qsort(keys, count, sizeof *keys, compare_keys);
	buf_append_u8(out, '{');
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			buf_append_u8(out, ',');
		append_string(out, keys[i], strlen(keys[i]));
		buf_append_u8(out, ':');
		append_value(out, json_object_get(object, keys[i]), sorted);
	}
	buf_append_u8(out, '}');
}

static void append_value(struct buf *out, const json_t *value, bool sorted)
{
	if (json_is_string(value)) {
		append_string(out, json_string_value(value), json_string_length(value));
	} else if (json_is_object(value)) {
		append_object(out, value, sorted);
	} else if (json_is_array(value)) {
		buf_append_u8(out, '[');
		for (size_t i = 0; i < json_array_size(value); i++) {
			if (i > 0)
				buf_append_u8(out, ',');
			append_value(out, json_array_get(value, i), sorted);
		}
		buf_append_u8(out, ']');
	} else {
		json_dump_callback(value, append_piece, out, JSON_ENCODE_ANY);
	}
}

void json_append(struct buf *out, const json_t *value)
{
	append_value(out, value, false);
}

void json_append_sorted(struct buf *out, const json_t *value)
{
	append_value(out, value, true);
}

size_t json_text_length(const json_t *value)
{
	auto_buf struct buf text = {0};
	json_append(&text, value);
	return text.length;
}

struct json_shape json_measure(const void *json, size_t length)
{
	const char *text = json;
	struct json_shape shape = {.values = 1};
	size_t depth = 0;
	bool in_string = false;
	for (size_t i = 0; i < length; i++) {
		if (text[i] == '"') {
			in_string = !in_string;
		} else if (in_string) {
			i += text[i] == '\\';
		} else if (text[i] == ',') {
			shape.values++;
		} else if (text[i] == '[' || text[i] == '{') {
			shape.values++;
			depth++;
			shape.depth = MAX(shape.depth, depth);
		} else if ((text[i] == ']' || text[i] == '}') && depth > 0) {
			depth--;
		}
	}
	return shape;
}

json_t *json_parse(const void *text, size_t length, size_t depth_max, struct error *err)
{
	/* jansson's own limit is fixed when it is compiled. */
	if (json_measure(text, length).depth > depth_max) {
		fail(err, E_INVALID, "the JSON is nested more than %zu levels deep", depth_max);
		return NULL;
	}
	json_error_t problem;
	json_t *value = json_loadb(length > 0 ? text : "", length,
				   JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &problem);
	if (value != NULL)
		return value;
	/* What jansson quotes could be a secret. */
	char *quote = strstr(problem.text, " near '");
	if (quote != NULL)
		*quote = '\0';
	fail(err, E_INVALID, "invalid JSON at line %d, column %d: %s", problem.line, problem.column,
	     problem.text);
	return NULL;
}

json_t *json_from_error(const struct error *err)
{
	json_t *object = json_pack("{s:s, s:o}", "code", error_name(err->code), "message",
				   json_from_bytes(err->message, strlen(err->message)));
	if (err->has_offset)
		json_object_set_new(object, "offset", json_integer((json_int_t)err->offset));
	if (err->retry_after_s > 0)
		json_object_set_new(object, "retry_after_s", json_integer(err->retry_after_s));
	return object;
}

int json_to_error(const json_t *object, struct error *err)
{
	fail(err, error_from_name(json_get_text(object, "code", "")), "%s",
	     json_get_text(object, "message", "no reason was given"));
	int64_t offset = json_get_int(object, "offset", -1);
	err->has_offset = offset >= 0;
	err->offset = err->has_offset ? (uint64_t)offset : 0;
	err->retry_after_s = (unsigned)json_get_int(object, "retry_after_s", 0);
	return -1;
}

int json_take_lines(struct buf *text, json_line_fn *on_line, void *context, struct error *err)
{
	for (const uint8_t *end;
	     text->length > 0 && (end = memchr(text->data, '\n', text->length)) != NULL;) {
		size_t length = (size_t)(end - text->data) + 1;
		auto_json json_t *message = json_parse(text->data, length, JSON_DEPTH_DEFAULT, err);
		buf_consume(text, length);
		if (on_line(context, message, err) < 0)
			return -1;
	}
	return 0;
}
