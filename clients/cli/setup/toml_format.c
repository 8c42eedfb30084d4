/* TOML, a statement at a time. The keys that we write are all bare ones. */
#include "base/utf8.h"
#include "clients/cli/setup/format.h"
#include "clients/cli/setup/toml_parse.h"

#include <string.h>

static json_t *read_toml(struct buf *text, struct error *err)
{
	auto_toml struct toml toml;
	return toml_parse(&toml, buf_text(text), err) < 0 ? NULL : json_incref(toml.root);
}

static struct toml parse(struct buf *text)
{
	struct toml toml;
	struct error ignored;
	toml_parse(&toml, buf_text(text), &ignored);
	return toml;
}

static bool is_under(const struct toml_statement *statement, const json_t *path, size_t depth)
{
	for (size_t i = 0; i < depth; i++)
		if (!json_equal(json_array_get(statement->path, i), json_array_get(path, i)))
			return false;
	return true;
}

static const struct toml_statement *find_pair(const struct toml *toml, const json_t *path)
{
	for (size_t i = 0; i < toml->count; i++)
		if (!toml->statements[i].is_header && json_equal(toml->statements[i].path, path))
			return &toml->statements[i];
	return NULL;
}

static char *source(struct buf *text, const json_t *path)
{
	auto_toml struct toml toml = parse(text);
	const struct toml_statement *pair = find_pair(&toml, path);
	if (pair == NULL)
		return NULL;
	return mem_printf("%.*s", (int)(pair->end - pair->value), buf_text(text) + pair->value);
}

static void replace(struct buf *text, const json_t *path, const char *written)
{
	auto_toml struct toml toml = parse(text);
	const struct toml_statement *pair = find_pair(&toml, path);
	if (pair != NULL)
		text_splice(text, pair->value, pair->end, written);
}

static void write_value(struct buf *out, const json_t *value)
{
	if (!json_is_object(value)) {
		auto_free char *dump = json_dumps(value, JSON_ENCODE_ANY);
		buf_append_text(out, dump);
		return;
	}
	const char *separator = "{ ";
	const char *key;
	json_t *member;
	json_object_foreach ((json_t *)value, key, member) {
		buf_printf(out, "%s%s = ", separator, key);
		write_value(out, member);
		separator = ", ";
	}
	buf_append_text(out, json_object_size(value) > 0 ? " }" : "{}");
}

static void write_keys(struct buf *out, const json_t *path, size_t from, size_t to)
{
	for (size_t i = from; i < to; i++)
		buf_printf(out, "%s%s", i > from ? "." : "",
			   json_string_value(json_array_get(path, i)));
}

static size_t before_line_end(const char *whole, size_t at)
{
	if (at == 0 || whole[at - 1] != '\n')
		return at;
	return at - (at > 1 && whole[at - 2] == '\r' ? 2 : 1);
}

static void append_table(struct buf *text, const json_t *path, size_t depth, const json_t *table)
{
	const char *whole = buf_text(text);
	const char *line_end = text_line_end(whole);
	size_t at = before_line_end(whole, text->length);
	auto_buf struct buf part = {0};
	buf_printf(&part, "%s%s[", line_end, line_end);
	write_keys(&part, path, 0, depth);
	buf_append_text(&part, "]");
	const char *key;
	json_t *member;
	json_object_foreach ((json_t *)table, key, member) {
		buf_printf(&part, "%s%s = ", line_end, key);
		write_value(&part, member);
	}
	text_splice(text, at, at, buf_text(&part));
}

/* The last statement after which a key of the table at `depth` can stand. */
static const struct toml_statement *find_sibling(const struct toml *toml, const json_t *path,
						 size_t depth)
{
	for (size_t i = toml->count; i-- > 0;)
		if (toml->statements[i].table_depth <= depth &&
		    is_under(&toml->statements[i], path, depth))
			return &toml->statements[i];
	return NULL;
}

/* Where the file's first key can go. A schema directive must stay on top. */
static size_t top_of(const char *whole)
{
	size_t at = utf8_bom_length(whole);
	const char *line_end = strchr(whole, '\n');
	return strncmp(whole + at, "#:", 2) == 0 && line_end ? (size_t)(line_end + 1 - whole) : at;
}

static void insert(struct buf *text, const json_t *path, const json_t *value)
{
	size_t parent = json_array_size(path) - 1;
	auto_toml struct toml toml = parse(text);
	const struct toml_statement *sibling = find_sibling(&toml, path, parent);
	if (parent > 0 && json_is_object(value)) {
		append_table(text, path, parent + 1, value);
		return;
	}
	if (parent > 0 && sibling == NULL) {
		auto_json json_t *table =
			json_pack("{s:O}", json_string_value(json_array_get(path, parent)), value);
		append_table(text, path, parent, table);
		return;
	}
	const char *whole = buf_text(text);
	const char *line_end = text_line_end(whole);
	size_t at = sibling ? sibling->end + strcspn(whole + sibling->end, "\r\n") : top_of(whole);
	auto_buf struct buf part = {0};
	buf_append_text(&part, sibling ? line_end : "");
	write_keys(&part, path, sibling ? sibling->table_depth : 0, parent + 1);
	buf_append_text(&part, " = ");
	write_value(&part, value);
	buf_append_text(&part, sibling ? "" : line_end);
	text_splice(text, at, at, buf_text(&part));
}

/* A comment on its line stays. A header takes the blank line above it along. */
static void remove_statement(struct buf *text, const struct toml_statement *statement)
{
	const char *whole = buf_text(text);
	size_t start = statement->start;
	size_t end = statement->end + strspn(whole + statement->end, " \t");
	if (whole[end] != '#') {
		while (start > 0 && (whole[start - 1] == ' ' || whole[start - 1] == '\t'))
			start--;
		size_t above = before_line_end(whole, start);
		if (above == start)
			end += whole[end] == '\r' ? 2 : whole[end] == '\n';
		start = statement->is_header ? before_line_end(whole, above) : above;
	}
	text_splice(text, start, end, "");
}

/* Whether statement `i` is a header that adds nothing to what the lines above it have said. */
static bool is_idle_header(const struct toml *toml, size_t i)
{
	const struct toml_statement *header = &toml->statements[i];
	if (!header->is_header || (i + 1 < toml->count && !header[1].is_header))
		return false;
	while (i-- > 0)
		if (is_under(&toml->statements[i], header->path, header->table_depth))
			return true;
	return false;
}

static void remove_all(struct buf *text, const json_t *path)
{
	auto_toml struct toml toml = parse(text);
	for (size_t i = toml.count; i-- > 0;)
		if (is_under(&toml.statements[i], path, json_array_size(path)))
			remove_statement(text, &toml.statements[i]);

	auto_json json_t *parent = path_prefix(path, json_array_size(path) - 1);
	auto_toml struct toml rest = parse(text);
	for (size_t i = rest.count; i-- > 0;)
		if (json_equal(rest.statements[i].path, parent) && is_idle_header(&rest, i))
			remove_statement(text, &rest.statements[i]);
}

const struct format toml_format = {read_toml, source, replace, insert, remove_all};
