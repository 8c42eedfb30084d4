/* From a request to a call's arguments, and their check against the OpenAPI document. */
#include "base/url.h"
#include "server/e2b/query.h"
#include "server/rest/arguments.h"
#include "sessions/validate.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/host/fake_request.h"

static const struct api_route *routes(void)
{
	struct error err;
	CHECK(api_document() != NULL || api_load(&err) == 0);
	return api_routes();
}

/* The route's path, with `segment` for each placeholder. */
static void fill_path(struct buf *path, const char *pattern, const char *segment)
{
	while (*pattern != '\0') {
		size_t length = strcspn(pattern, "{");
		buf_append(path, pattern, length);
		pattern += length;
		if (*pattern == '{')
			buf_printf(path, "%.*s", (int)strcspn(segment, "/"), segment);
		pattern += strcspn(pattern, "/");
	}
}

static void check_accepted(const struct api_route *route, json_t *args)
{
	const json_t *known = json_object_get(route->arguments, "properties");
	const char *name;
	json_t *value;
	json_object_foreach (args, name, value)
		CHECK(json_object_get(known, name) != NULL);
	size_t index;
	json_array_foreach (json_object_get(route->arguments, "required"), index, value)
		CHECK(json_object_get(args, json_string_value(value)) != NULL);

	/* These two become names of files, and parts of headers. */
	const char *const ids[] = {"sandbox", "process"};
	for (size_t i = 0; i < COUNT(ids); i++)
		CHECK(strpbrk(json_get_text(args, ids[i], ""), "/\r\n") == NULL);
}

/* The lines are the operation, a segment of the path, the query, a Range, and the body. */
static void run_rest(struct input input)
{
	routes();
	auto_free char *operation = take_text(&input);
	auto_free char *segment = take_text(&input);
	auto_free char *query = take_text(&input);
	auto_free char *range = take_text(&input);
	const struct api_route *route = api_find(operation);
	if (route == NULL)
		return;
	auto_buf struct buf path = {0};
	fill_path(&path, route->path, segment);
	struct http_request request = {.path = buf_text(&path), .query = query};
	request_add_header(&request, "range", range);

	struct error err;
	auto_json json_t *args = json_object();
	auto_json json_t *body = json_parse(input.data, input.length, JSON_DEPTH_DEFAULT, &err);
	if (arguments_from_request(route, &request, args, &err) == 0 &&
	    (body == NULL || arguments_from_body(route, body, args, &err) == 0) &&
	    validate(route->arguments, args, &err) == 0)
		check_accepted(route, args);
	http_headers_free(&request.headers);
}

static json_t *example_of(const json_t *reference, int depth)
{
	const json_t *schema = api_resolve(reference);
	const char *type = json_get_text(schema, "type", "string");
	json_t *choice = json_array_get(json_object_get(schema, "enum"), 0);
	if (choice != NULL)
		return json_incref(choice);
	if (strcmp(type, "integer") == 0 || strcmp(type, "number") == 0)
		return json_integer(json_get_int(schema, "minimum", 1));
	if (strcmp(type, "boolean") == 0)
		return json_true();
	if (strcmp(type, "array") == 0)
		return json_pack("[o]", example_of(json_object_get(schema, "items"), depth + 1));
	if (strcmp(type, "object") != 0)
		return json_string("a");

	json_t *object = json_object();
	const char *name;
	json_t *member;
	json_object_foreach (json_object_get(schema, "properties"), name, member)
		if (depth < 4)
			json_object_set_new(object, name, example_of(member, depth + 1));
	member = json_object_get(schema, "additionalProperties");
	if (json_is_object(member))
		json_object_set_new(object, "a", example_of(member, depth + 1));
	return object;
}

/* For each route, a request with all that it takes. */
static void make_rest_seeds(void)
{
	for (const struct api_route *route = routes(); route->operation != NULL; route++) {
		auto_json json_t *body = example_of(route->arguments, 0);
		auto_buf struct buf seed = {0};
		buf_printf(&seed, "%s\na\n", route->operation);
		size_t index;
		json_t *parameter;
		json_array_foreach (route->parameters, index, parameter) {
			const char *name = api_argument_name(parameter);
			if (strcmp(json_get_text(parameter, "in", ""), "query") == 0)
				buf_printf(&seed, "%s=%s&", json_get_text(parameter, "name", ""),
					   json_get_text(body, name, "1"));
			json_object_del(body, name);
		}
		buf_append_text(&seed, "\nbytes=0-\n");
		json_append(&seed, body);
		fuzz_add_seed(seed.data, seed.length);
	}
}

/* A query that is written out again reads the same. */
static void run_e2b_query(struct input input)
{
	auto_free char *query = input_text(input);
	struct error err;
	auto_json json_t *pairs = e2b_parse_query(query, &err);
	auto_buf struct buf written = {0};
	const char *name;
	json_t *value;
	json_object_foreach (pairs, name, value) {
		buf_append_text(&written, written.length > 0 ? "&" : "");
		url_encode(&written, name);
		buf_append_u8(&written, '=');
		url_encode(&written, json_string_value(value));
	}
	auto_json json_t *again = e2b_parse_query(buf_text(&written), &err);
	CHECK(pairs == NULL || json_equal(pairs, again));
}

static const struct input query_seeds[] = {SEED("path=%2Fa+b%ff&state=x&state=y&&flag"), {0}};

FUZZ_TARGET(rest_arguments, .run = run_rest, .short_run = 3000, .make_seeds = make_rest_seeds,
	    .words = "%2f %0a %00 %ff \\u0000 \\n null false -1 1.5 99999999999999999999 [] {}")
FUZZ_TARGET(e2b_query, .run = run_e2b_query, .short_run = 2000, .seeds = query_seeds)
