#include "server/rest/arguments.h"

#include "base/url.h"
#include "base/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

/* `place` is "path", "query" or "header", or NULL for any. */
static const json_t *find_parameter(const struct api_route *route, const char *place,
				    const char *name)
{
	size_t index;
	json_t *parameter;
	json_array_foreach (route->parameters, index, parameter)
		if (place == NULL ? strcmp(api_argument_name(parameter), name) == 0
				  : json_text_is(parameter, "in", place) &&
					    json_text_is(parameter, "name", name))
			return parameter;
	return NULL;
}

/* Text that is not of the type stays a string, for the validator to refuse. */
static json_t *convert(const json_t *schema, const char *text)
{
	const char *type = json_get_text(api_resolve(schema), "type", "");
	if (strcmp(type, "integer") == 0 && isdigit((unsigned char)text[text[0] == '-'])) {
		char *end;
		errno = 0;
		long long number = strtoll(text, &end, 10);
		if (errno == 0 && *end == '\0')
			return json_integer(number);
	}
	if (strcmp(type, "boolean") == 0) {
		if (strcmp(text, "true") == 0 || strcmp(text, "1") == 0 || text[0] == '\0')
			return json_true();
		if (strcmp(text, "false") == 0 || strcmp(text, "0") == 0)
			return json_false();
	}
	if (utf8_is_valid(text, strlen(text)))
		return json_string(text);
	auto_buf struct buf escaped = {0};
	utf8_escape_name(&escaped, text, strlen(text));
	return json_string(buf_text(&escaped));
}

static void set_argument(json_t *args, const json_t *parameter, const char *text)
{
	json_object_set_new(args, api_argument_name(parameter),
			    convert(json_object_get(parameter, "schema"), text));
}

static int decode(struct buf *out, const char *text, size_t length, bool in_query,
		  struct error *err)
{
	if (url_decode(out, text, length, in_query) < 0)
		return fail(err, E_INVALID, "the URL has a broken percent escape or a NUL");
	return 0;
}

static int read_path(const struct api_route *route, const char *path, json_t *args,
		     struct error *err)
{
	for (const char *pattern = route->path;
	     *pattern != '\0' && strcmp(pattern, API_ANY_PATH) != 0;) {
		if (*pattern != '{') {
			pattern++;
			path++;
			continue;
		}
		auto_free char *name =
			mem_printf("%.*s", (int)strcspn(pattern + 1, "}"), pattern + 1);
		auto_buf struct buf value = {0};
		if (decode(&value, path, strcspn(path, "/"), false, err) < 0)
			return -1;
		set_argument(args, find_parameter(route, "path", name), buf_text(&value));
		pattern += strcspn(pattern, "/");
		path += strcspn(path, "/");
	}
	return 0;
}

static int read_pair(const struct api_route *route, const char *pair, size_t length, json_t *args,
		     struct error *err)
{
	size_t name_length = strcspn(pair, "=&");
	size_t value_start = name_length + (name_length < length);
	auto_buf struct buf name = {0};
	auto_buf struct buf value = {0};
	if (decode(&name, pair, name_length, true, err) < 0 ||
	    decode(&value, pair + value_start, length - value_start, true, err) < 0)
		return -1;
	const json_t *parameter = find_parameter(route, "query", buf_text(&name));
	if (parameter == NULL)
		return fail(err, E_INVALID,
			    "unknown query parameter \"%.64s\"; /v1/openapi.json lists those of "
			    "this route",
			    buf_text(&name));
	if (json_object_get(args, api_argument_name(parameter)) != NULL)
		return fail(err, E_INVALID, "the query parameter \"%s\" is given twice",
			    buf_text(&name));
	set_argument(args, parameter, buf_text(&value));
	return 0;
}

static void read_headers(const struct api_route *route, const struct http_request *request,
			 json_t *args)
{
	size_t index;
	json_t *parameter;
	json_array_foreach (route->parameters, index, parameter) {
		if (strcmp(json_get_text(parameter, "in", ""), "header") != 0)
			continue;
		auto_free char *name = mem_strdup(json_get_text(parameter, "name", ""));
		for (char *letter = name; *letter != '\0'; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		const char *value = http_header(request, name);
		if (value != NULL)
			set_argument(args, parameter, value);
	}
}

/* Taken for the whole, the rest of a resumed upload would replace the file. */
static int refuse_part(const struct http_request *request, const json_t *args, struct error *err)
{
	const char *range = http_header(request, "content-range");
	if (range == NULL || strtoull(range + strcspn(range, "0123456789"), NULL, 10) == 0 ||
	    json_object_get(args, "offset") != NULL || json_get_bool(args, "append"))
		return 0;
	return fail(err, E_INVALID,
		    "Content-Range is not supported; to write a part of a file, give offset or "
		    "append in the query");
}

int arguments_from_request(const struct api_route *route, const struct http_request *request,
			   json_t *args, struct error *err)
{
	if (read_path(route, http_path(request), args, err) < 0)
		return -1;
	if (route->passes_through)
		return 0;
	for (const char *query = http_query(request); *query != '\0'; query += *query == '&') {
		size_t length = strcspn(query, "&");
		if (length > 0 && read_pair(route, query, length, args, err) < 0)
			return -1;
		query += length;
	}
	read_headers(route, request, args);
	return strcmp(route->operation, "writeFile") == 0 ? refuse_part(request, args, err) : 0;
}

int arguments_from_body(const struct api_route *route, json_t *body, json_t *args,
			struct error *err)
{
	if (!json_is_object(body))
		return fail(err, E_INVALID, "the body must be a JSON object");
	const char *name;
	json_t *value;
	json_object_foreach (body, name, value) {
		if (find_parameter(route, NULL, name) != NULL)
			return fail(err, E_INVALID,
				    "unknown field \"%s\": that comes from the URL or a header, "
				    "not the body",
				    name);
		json_object_set(args, name, value);
	}
	return 0;
}
