/* JSON, with or without comments. Places are found in a copy whose comments are blanked out. */
#include "base/utf8.h"
#include "clients/cli/setup/format.h"

#include <string.h>

#define SPACE " \t\r\n"

/* A member or an element. `start` is that of its key, if it has one. */
struct item {
	size_t start, value, end;
};

static size_t skip_space(const char *text, size_t at)
{
	return at + strspn(text + at, SPACE);
}

static size_t skip_space_backwards(const char *text, size_t at)
{
	while (at > 0 && strchr(SPACE, text[at - 1]) != NULL)
		at--;
	return at;
}

static size_t skip_string(const char *text, size_t at)
{
	for (at++; text[at] != '"'; at += text[at] == '\\' && text[at + 1] != '\0' ? 2 : 1)
		if (text[at] == '\0')
			return at;
	return at + 1;
}

static size_t comment_length(const char *text)
{
	if (strncmp(text, "//", 2) == 0)
		return strcspn(text, "\r\n");
	const char *end = strncmp(text, "/*", 2) == 0 ? strstr(text + 2, "*/") : NULL;
	return end == NULL ? 0 : (size_t)(end + 2 - text);
}

static char *without_comments(struct buf *text)
{
	char *plain = mem_strdup(buf_text(text));
	memset(plain, ' ', utf8_bom_length(plain));
	for (size_t at = 0; plain[at] != '\0';) {
		for (size_t i = comment_length(plain + at); i-- > 0;)
			plain[at + i] = plain[at + i] == '\n' ? '\n' : ' ';
		at = plain[at] == '"' ? skip_string(plain, at) : at + 1;
	}
	return plain;
}

static void blank_trailing_commas(char *plain)
{
	for (size_t at = 0; plain[at] != '\0';
	     at = plain[at] == '"' ? skip_string(plain, at) : at + 1) {
		if (plain[at] != ',')
			continue;
		size_t before = skip_space_backwards(plain, at);
		char next = plain[skip_space(plain, at + 1)];
		if ((next == '}' || next == ']') && before > 0 && !strchr("{[,", plain[before - 1]))
			plain[at] = ' ';
	}
}

static json_t *load(const char *text, struct error *err)
{
	if (text[skip_space(text, 0)] == '\0')
		return json_object();
	json_error_t problem;
	auto_json json_t *root =
		json_loads(text, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &problem);
	if (root == NULL)
		fail(err, E_INVALID, "line %d: %s", problem.line, problem.text);
	else if (!json_is_object(root))
		fail(err, E_INVALID, "it is not a JSON object");
	return json_is_object(root) ? json_incref(root) : NULL;
}

static json_t *read_json(struct buf *text, struct error *err)
{
	const char *whole = buf_text(text);
	return load(whole + utf8_bom_length(whole), err);
}

static json_t *read_jsonc(struct buf *text, struct error *err)
{
	auto_free char *plain = without_comments(text);
	blank_trailing_commas(plain);
	return load(plain, err);
}

static size_t skip_value(const char *plain, size_t at)
{
	if (strchr("\"{[", plain[at]) == NULL)
		return at + strcspn(plain + at, SPACE ",]}");
	int depth = 0;
	do {
		depth += (plain[at] == '{' || plain[at] == '[') -
			 (plain[at] == '}' || plain[at] == ']');
		at = plain[at] == '"' ? skip_string(plain, at) : at + 1;
	} while (depth > 0);
	return at;
}

/* Moves to the container's next item. Start with item->end just inside it. */
static bool next_item(const char *plain, size_t container, struct item *item)
{
	size_t at = item->end + strspn(plain + item->end, SPACE ",");
	if (plain[at] == '}' || plain[at] == ']')
		return false;
	item->start = at;
	if (plain[container] == '{')
		at = skip_space(plain, skip_space(plain, skip_string(plain, at)) + 1);
	item->value = at;
	item->end = skip_value(plain, at);
	return true;
}

static bool enter(const char *plain, struct item *item, const json_t *step)
{
	struct item inner = {.end = item->value + 1};
	for (json_int_t index = 0; next_item(plain, item->value, &inner); index++) {
		auto_json json_t *name =
			plain[item->value] == '['
				? json_integer(index)
				: json_loads(plain + inner.start,
					     JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
		if (json_equal(name, step)) {
			*item = inner;
			return true;
		}
	}
	return false;
}

/* Goes as far along the path as it exists, and returns how far that is. */
static size_t find(const char *plain, const json_t *path, struct item *item)
{
	size_t root = skip_space(plain, 0);
	*item = (struct item){root, root, skip_value(plain, root)};
	size_t depth = 0;
	while (depth < json_array_size(path) && enter(plain, item, json_array_get(path, depth)))
		depth++;
	return depth;
}

static struct item find_in(struct buf *text, const json_t *path)
{
	auto_free char *plain = without_comments(text);
	struct item item;
	find(plain, path, &item);
	return item;
}

static char *source(struct buf *text, const json_t *path)
{
	struct item item = find_in(text, path);
	return mem_printf("%.*s", (int)(item.end - item.value), buf_text(text) + item.value);
}

static void replace(struct buf *text, const json_t *path, const char *written)
{
	struct item item = find_in(text, path);
	text_splice(text, item.value, item.end, written);
}

/* A line end, and the indentation of the line that holds `at`. */
static char *line_break_at(const char *text, size_t at)
{
	while (at > 0 && text[at - 1] != '\n')
		at--;
	return mem_printf("%s%.*s", text_line_end(text), (int)strspn(text + at, " \t"), text + at);
}

static char *indentation_unit(const char *text, const char *plain)
{
	size_t first = skip_space(plain, skip_space(plain, 0) + 1);
	auto_free char *line_break = line_break_at(text, first);
	const char *unit = line_break + strspn(line_break, "\r\n");
	return mem_strdup(unit[0] != '\0' ? unit : "  ");
}

/* Without `line_break`, all on one line. */
static void write_item(struct buf *out, const json_t *key, const json_t *value,
		       const char *line_break, const char *unit)
{
	if (json_is_string(key)) {
		json_append(out, key);
		buf_append_text(out, ": ");
	}
	auto_free char *dump = json_dumps(value, JSON_ENCODE_ANY | JSON_INDENT(line_break != NULL));
	for (const char *at = dump; *at != '\0'; at++) {
		if (*at != '\n' || line_break == NULL) {
			buf_append(out, at, 1);
			continue;
		}
		buf_append_text(out, line_break);
		for (; at[1] == ' '; at++)
			buf_append_text(out, unit);
	}
}

static json_t *wrap(const json_t *value, const json_t *path, size_t from)
{
	json_t *wrapped = json_incref((json_t *)value);
	for (size_t i = json_array_size(path); i-- > from;) {
		const char *key = json_string_value(json_array_get(path, i));
		wrapped =
			key != NULL ? json_pack("{s:o}", key, wrapped) : json_pack("[o]", wrapped);
	}
	return wrapped;
}

static void append_item(struct buf *text, const char *plain, struct item container,
			const json_t *key, const json_t *value)
{
	const char *whole = buf_text(text);
	struct item last = {.start = container.value, .end = container.value + 1};
	while (next_item(plain, container.value, &last))
		continue;
	bool is_empty = last.start == container.value;
	bool has_comma = plain[skip_space(plain, last.end)] == ',';
	size_t at = skip_space_backwards(whole, container.end - 1);
	bool closes_below = memchr(whole + at, '\n', container.end - at) != NULL;
	if (closes_below)
		at += strspn(whole + at, " \t");

	auto_free char *unit = indentation_unit(whole, plain);
	auto_free char *outer = line_break_at(whole, last.start);
	auto_free char *line_break = mem_printf("%s%s", outer, is_empty ? unit : "");
	bool has_own_line = closes_below || at == container.value + 1;
	auto_buf struct buf part = {0};
	buf_append_text(&part, has_own_line ? line_break : " ");
	write_item(&part, key, value, has_own_line ? line_break : NULL, unit);
	buf_printf(&part, "%s%s", has_comma ? "," : "", has_own_line && !closes_below ? outer : "");
	text_splice(text, at, at, buf_text(&part));
	if (!is_empty && !has_comma)
		text_splice(text, last.end, last.end, ",");
}

static void insert(struct buf *text, const json_t *path, const json_t *value)
{
	auto_free char *plain = without_comments(text);
	if (plain[skip_space(plain, 0)] == '\0') {
		bool in_line = text->length > 0 && text->data[text->length - 1] != '\n';
		buf_append_text(text, in_line ? "\n{}\n" : "{}\n");
		insert(text, path, value);
		return;
	}
	struct item container;
	size_t depth = find(plain, path, &container);
	auto_json json_t *wrapped = wrap(value, path, depth + 1);
	append_item(text, plain, container, json_array_get(path, depth), wrapped);
}

/* The space before the item goes too, unless something else on its line needs the line. */
static size_t removal_start(const char *whole, size_t start, size_t end)
{
	size_t space = skip_space_backwards(whole, start);
	if (memchr(whole + space, '\n', start - space) == NULL)
		return space;
	bool ends_line = strchr("\r\n", whole[end + strspn(whole + end, " \t")]) != NULL;
	return ends_line ? space + strspn(whole + space, " \t") : start;
}

static void remove_item(struct buf *text, const json_t *path)
{
	auto_free char *plain = without_comments(text);
	struct item item;
	find(plain, path, &item);
	size_t after = skip_space(plain, item.end);
	size_t before = skip_space_backwards(plain, item.start) - 1;
	if (plain[after] == ',') {
		bool takes_space = before + 1 == item.start && text->data[after + 1] == ' ';
		text_splice(text, after, after + 1 + takes_space, "");
	}
	text_splice(text, removal_start(buf_text(text), item.start, item.end), item.end, "");
	if (plain[after] != ',' && plain[before] == ',')
		text_splice(text, before, before + 1, "");

	const char *whole = buf_text(text);
	size_t next = skip_space(whole, before + 1);
	if (plain[before] != ',' && (whole[next] == '}' || whole[next] == ']'))
		text_splice(text, before + 1, next, "");
}

const struct format json_format = {read_json, source, replace, insert, remove_item};
const struct format jsonc_format = {read_jsonc, source, replace, insert, remove_item};
