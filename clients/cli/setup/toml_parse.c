#include "clients/cli/setup/toml_parse.h"

#include "base/utf8.h"
#include "clients/cli/setup/format.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
#define BARE_KEY DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_-"
#define NUMBER_OR_DATE DIGITS "ABCDEFTZabcdeftzox_+-.:"
#define DATE_LENGTH 10

struct parser {
	const char *text;
	const char *at;
	const char *problem;
	int depth;
};

static json_t *parse_value(struct parser *parser);

static void *refuse(struct parser *parser, const char *problem)
{
	if (parser->problem == NULL)
		parser->problem = problem;
	return NULL;
}

static bool take(struct parser *parser, const char *token)
{
	bool found = text_starts_with(parser->at, token);
	parser->at += found ? strlen(token) : 0;
	return found;
}

static void skip_blanks(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
}

/* Returns whether it passed the end of a line. */
static bool skip_lines(struct parser *parser)
{
	for (bool passed = false;; passed = true) {
		skip_blanks(parser);
		if (*parser->at == '#')
			parser->at += strcspn(parser->at, "\r\n");
		if (!take(parser, "\n") && !take(parser, "\r\n"))
			return passed || *parser->at == '\0';
	}
}

/* Only keys and our own values are compared, so an escape that JSON lacks may stay as it is. */
static json_t *unescape(const char *start, size_t length, bool has_escapes)
{
	auto_free char *quoted = mem_printf("\"%.*s\"", (int)length, start);
	json_t *string = has_escapes ? json_loads(quoted, JSON_DECODE_ANY, NULL) : NULL;
	return string != NULL ? string : json_from_bytes(start, length);
}

static json_t *parse_string(struct parser *parser)
{
	char quote = *parser->at;
	bool is_long = take(parser, (char[]){quote, quote, quote, '\0'});
	size_t quotes = is_long ? 3 : 1;
	const char *start = parser->at + !is_long;
	for (const char *at = start; *at != '\0' && (is_long || *at != '\n'); at++) {
		size_t run = strspn(at, (char[]){quote, '\0'});
		if (run >= quotes) {
			parser->at = at + (is_long ? run : 1);
			return unescape(start, (size_t)(parser->at - start) - quotes, quote == '"');
		}
		if (*at != '\\' || quote != '"')
			continue;
		if (*++at == '\0' ||
		    strchr(is_long ? "btnfre\"\\xuU \t\r\n" : "btnfre\"\\xuU", *at) == NULL)
			return refuse(parser, "a string has an unknown escape");
	}
	return refuse(parser, "a string is not closed");
}

static json_t *parse_key(struct parser *parser)
{
	auto_json json_t *path = json_array();
	do {
		skip_blanks(parser);
		const char *start = parser->at;
		size_t length = strspn(start, BARE_KEY);
		parser->at += length;
		json_t *key = *start == '"' || *start == '\'' ? parse_string(parser)
			      : length > 0                    ? json_stringn(start, length)
							      : NULL;
		if (json_array_append_new(path, key) < 0 ||
		    json_array_size(path) > JSON_DEPTH_DEFAULT)
			return refuse(parser, "a key is expected");
		skip_blanks(parser);
	} while (take(parser, "."));
	return json_incref(path);
}

/* The table at the first `depth` keys, made if need be. Of an array of tables, the last. */
static json_t *open_table(struct parser *parser, json_t *table, const json_t *path, size_t depth)
{
	for (size_t i = 0; i < depth; i++) {
		const char *key = json_string_value(json_array_get(path, i));
		if (json_object_get(table, key) == NULL)
			json_object_set_new(table, key, json_object());
		table = json_object_get(table, key);
		if (json_is_array(table))
			table = json_array_get(table, json_array_size(table) - 1);
		if (!json_is_object(table))
			return refuse(parser, "a key is defined twice");
	}
	return table;
}

static const char *last_key(const json_t *path)
{
	return json_string_value(json_array_get(path, json_array_size(path) - 1));
}

/* Returns the key. */
static json_t *parse_pair(struct parser *parser, json_t *table, size_t *value_offset)
{
	auto_json json_t *key = parse_key(parser);
	if (key == NULL || !take(parser, "="))
		return refuse(parser, "= is expected");
	skip_blanks(parser);
	*value_offset = (size_t)(parser->at - parser->text);
	table = open_table(parser, table, key, json_array_size(key) - 1);
	if (table == NULL || json_object_get(table, last_key(key)) != NULL)
		return refuse(parser, "a key is defined twice");
	json_t *value = parse_value(parser);
	return json_object_set_new(table, last_key(key), value) < 0 ? NULL : json_incref(key);
}

static bool parse_item(struct parser *parser, json_t *container)
{
	if (json_is_array(container))
		return json_array_append_new(container, parse_value(parser)) == 0;
	size_t ignored;
	auto_json json_t *key = parse_pair(parser, container, &ignored);
	return key != NULL;
}

static json_t *parse_container(struct parser *parser, const char *closing)
{
	auto_json json_t *container = closing[0] == ']' ? json_array() : json_object();
	if (++parser->depth > JSON_DEPTH_DEFAULT)
		return refuse(parser, "values are nested too deeply");
	for (skip_lines(parser); !take(parser, closing); skip_lines(parser)) {
		if (!parse_item(parser, container))
			return NULL;
		skip_lines(parser);
		if (!take(parser, ",") && *parser->at != closing[0])
			return refuse(parser, "a comma or a closing bracket is expected");
	}
	parser->depth--;
	return json_incref(container);
}

static json_t *parse_number_or_date(struct parser *parser)
{
	const char *start = parser->at;
	parser->at += *start == '+' || *start == '-';
	if (isdigit((unsigned char)*parser->at))
		parser->at += strspn(parser->at, NUMBER_OR_DATE);
	else if (!take(parser, "inf") && !take(parser, "nan"))
		return refuse(parser, "a value is expected");
	if (parser->at - start == DATE_LENGTH && start[4] == '-' && parser->at[0] == ' ' &&
	    isdigit((unsigned char)parser->at[1]))
		parser->at += 1 + strspn(parser->at + 1, NUMBER_OR_DATE);
	size_t length = (size_t)(parser->at - start);
	return strspn(start, DIGITS) == length ? json_integer(strtoll(start, NULL, 10))
					       : json_stringn(start, length);
}

static json_t *parse_value(struct parser *parser)
{
	if (*parser->at == '"' || *parser->at == '\'')
		return parse_string(parser);
	if (take(parser, "["))
		return parse_container(parser, "]");
	if (take(parser, "{"))
		return parse_container(parser, "}");
	if (take(parser, "true"))
		return json_true();
	return take(parser, "false") ? json_false() : parse_number_or_date(parser);
}

/* Whether a header or a value has defined the table. One in an array of tables is not checked. */
static bool is_defined(const struct toml *toml, const json_t *path)
{
	size_t depth = json_array_size(path);
	for (size_t i = 0; i < toml->count; i++) {
		const struct toml_statement *other = &toml->statements[i];
		size_t shared = other->is_header ? depth : json_array_size(other->path);
		auto_json json_t *prefix = path_prefix(path, shared);
		if (json_equal(prefix, other->path) && value_at(toml->root, path, shared) != NULL)
			return true;
	}
	return false;
}

/* Returns its table, and leaves its path in *path. */
static json_t *parse_header(struct parser *parser, const struct toml *toml, json_t **path)
{
	bool is_array = take(parser, "[");
	json_decref(*path);
	*path = parse_key(parser);
	if (*path == NULL || !take(parser, is_array ? "]]" : "]"))
		return refuse(parser, "] is expected");
	size_t depth = json_array_size(*path);
	if (!is_array && is_defined(toml, *path))
		return refuse(parser, "a table is defined twice");
	json_t *parent = is_array ? open_table(parser, toml->root, *path, depth - 1) : NULL;
	if (parent != NULL && json_object_get(parent, last_key(*path)) == NULL)
		json_object_set_new(parent, last_key(*path), json_array());
	if (is_array &&
	    json_array_append_new(json_object_get(parent, last_key(*path)), json_object()) < 0)
		return refuse(parser, "a table is defined twice");
	return open_table(parser, toml->root, *path, depth);
}

static void parse_statements(struct parser *parser, struct toml *toml)
{
	auto_json json_t *header = json_array();
	json_t *table = toml->root;
	for (skip_lines(parser); *parser->at != '\0' && parser->problem == NULL;) {
		struct toml_statement statement = {.start = (size_t)(parser->at - parser->text)};
		auto_json json_t *key = NULL;
		statement.is_header = take(parser, "[");
		if (statement.is_header)
			table = parse_header(parser, toml, &header);
		else
			key = parse_pair(parser, table, &statement.value);
		if (parser->problem != NULL)
			return;
		statement.end = (size_t)(parser->at - parser->text);
		statement.table_depth = json_array_size(header);
		statement.path = json_copy(header);
		json_array_extend(statement.path, key);
		if (json_array_size(key) > 1 && is_defined(toml, statement.path))
			refuse(parser, "a key is defined twice");
		toml->statements =
			mem_resize(toml->statements, (toml->count + 1) * sizeof statement);
		toml->statements[toml->count++] = statement;
		if (parser->problem == NULL && !skip_lines(parser))
			refuse(parser, "the line should end");
	}
}

int toml_parse(struct toml *toml, const char *text, struct error *err)
{
	*toml = (struct toml){.root = json_object()};
	struct parser parser = {.text = text, .at = text + utf8_bom_length(text)};
	parse_statements(&parser, toml);
	if (parser.problem == NULL)
		return 0;
	int line = 1;
	for (const char *at = text; at < parser.at; at++)
		line += *at == '\n';
	return fail(err, E_INVALID, "line %d: %s", line, parser.problem);
}

void toml_free(struct toml *toml)
{
	for (size_t i = 0; i < toml->count; i++)
		json_decref(toml->statements[i].path);
	free(toml->statements);
	json_decref(toml->root);
}
