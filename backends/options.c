#include "backends/options.h"

#include <string.h>

static int check_option(const struct backend_option *option, const json_t *value, struct error *err)
{
	static const char *const types[] = {
		[JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array",
		[JSON_STRING] = "text",      [JSON_INTEGER] = "a whole number",
		[JSON_REAL] = "a number",    [JSON_TRUE] = "true or false"};
	if (value == NULL)
		return option->required
			       ? fail(err, E_INVALID, "options.%s is required", option->name)
			       : 0;
	if ((json_is_false(value) ? JSON_TRUE : json_typeof(value)) != option->type ||
	    (json_is_string(value) &&
	     strlen(json_string_value(value)) != json_string_length(value)))
		return fail(err, E_INVALID, "options.%s must be %s", option->name,
			    types[option->type]);
	return 0;
}

int options_check(const json_t *definition, const struct backend_option *known, struct error *err)
{
	auto_json json_t *unknown = json_copy(json_object_get(definition, "options"));
	auto_buf struct buf names = {0};
	for (; known->name != NULL; known++) {
		if (check_option(known, json_object_get(unknown, known->name), err) < 0)
			return -1;
		json_object_del(unknown, known->name);
		buf_printf(&names, "%s%s", names.length > 0 ? ", " : "", known->name);
	}
	if (json_object_size(unknown) > 0)
		return fail(err, E_INVALID, "unknown option \"%.64s\"; known here: %s",
			    json_object_iter_key(json_object_iter(unknown)),
			    names.length > 0 ? buf_text(&names) : "none");
	return 0;
}

const char *option_or(const json_t *definition, const char *name, const char *fallback)
{
	return json_get_text(json_object_get(definition, "options"), name, fallback);
}
