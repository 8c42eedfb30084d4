#include "sessions/validate.h"

#include "base/map.h"
#include "sessions/api.h"

#include <regex.h>
#include <string.h>

/* Where in the request a value is, such as "tty.rows". */
struct place {
	char text[160];
};

static int check(const json_t *schema, const json_t *value, const char *place, struct error *err);

static bool has_type(const json_t *value, const char *type)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
		[JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
		[JSON_FALSE] = "boolean",   [JSON_NULL] = "null",
	};
	return strcmp(names[json_typeof(value)], type) == 0 ||
	       (json_is_integer(value) && strcmp(type, "number") == 0);
}

/* Patterns come only from our own documents, so there are few. */
static bool matches(const char *pattern, const char *text)
{
	static struct map compiled;
	regex_t *regex = map_get(&compiled, TEXT_KEY(pattern));
	if (regex == NULL) {
		regex = mem_alloc(sizeof *regex);
		if (regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB) != 0)
			abort();
		map_put(&compiled, TEXT_KEY(pattern), regex);
	}
	return regexec(regex, text, 0, NULL, 0) == 0;
}

struct bounds {
	const char *minimum;
	const char *maximum;
	const char *unit;
};

static int check_bounds(const json_t *schema, struct bounds bounds, double amount,
			const char *place, struct error *err)
{
	const json_t *minimum = json_object_get(schema, bounds.minimum);
	const json_t *maximum = json_object_get(schema, bounds.maximum);
	if (minimum != NULL && amount < json_number_value(minimum))
		return fail(err, E_INVALID, "%s must be at least %.15g%s", place,
			    json_number_value(minimum), bounds.unit);
	if (maximum != NULL && amount > json_number_value(maximum))
		return fail(err, E_INVALID, "%s must be at most %.15g%s", place,
			    json_number_value(maximum), bounds.unit);
	return 0;
}

static int check_choice(const json_t *choices, const json_t *value, const char *place,
			struct error *err)
{
	for (size_t i = 0; i < json_array_size(choices); i++)
		if (json_equal(json_array_get(choices, i), value))
			return 0;
	auto_buf struct buf list = {0};
	json_append(&list, choices);
	return fail(err, E_INVALID, "%s must be one of %s", place, buf_text(&list));
}

static int check_string(const json_t *schema, const json_t *value, const char *place,
			struct error *err)
{
	const char *text = json_string_value(value);
	size_t length = json_string_length(value);
	if (strlen(text) != length && !json_get_bool(schema, "x-binary"))
		return fail(err, E_INVALID, "%s must not contain a NUL character", place);
	if (check_bounds(schema, (struct bounds){"minLength", "maxLength", " bytes long"},
			 (double)length, place, err) < 0)
		return -1;
	const char *pattern = json_get_text(schema, "pattern", NULL);
	if (pattern != NULL && !matches(pattern, text))
		return fail(err, E_INVALID, "%s must match %s", place, pattern);
	return 0;
}

static int check_array(const json_t *schema, const json_t *value, const char *place,
		       struct error *err)
{
	size_t count = json_array_size(value);
	if (check_bounds(schema, (struct bounds){"minItems", "maxItems", " items long"},
			 (double)count, place, err) < 0)
		return -1;
	for (size_t i = 0; i < count; i++) {
		struct place inner;
		snprintf(inner.text, sizeof inner.text, "%.100s[%zu]", place, i);
		if (check(json_object_get(schema, "items"), json_array_get(value, i), inner.text,
			  err) < 0)
			return -1;
	}
	return 0;
}

static struct place member_place(const char *place, const char *name)
{
	struct place inner;
	snprintf(inner.text, sizeof inner.text, "%.80s%s%.64s", place, place[0] != '\0' ? "." : "",
		 name);
	return inner;
}

static int refuse_member(json_t *properties, const char *place, struct error *err)
{
	auto_buf struct buf known = {0};
	for (void *each = json_object_iter(properties); each != NULL;
	     each = json_object_iter_next(properties, each))
		buf_printf(&known, "%s%s", known.length > 0 ? ", " : "",
			   json_object_iter_key(each));
	return fail(err, E_INVALID, "unknown field \"%s\"; known here: %s", place,
		    known.length > 0 ? buf_text(&known) : "none");
}

static int check_member(const json_t *schema, const char *name, const json_t *value,
			const char *place, struct error *err)
{
	struct place inner = member_place(place, name);
	const json_t *name_schema = json_object_get(schema, "propertyNames");
	if (name_schema != NULL) {
		auto_json json_t *name_value = json_string_nocheck(name);
		auto_free char *name_place = mem_printf("the name of \"%s\"", inner.text);
		if (check(name_schema, name_value, name_place, err) < 0)
			return -1;
	}
	json_t *properties = json_object_get(schema, "properties");
	const json_t *member_schema = json_object_get(properties, name);
	if (member_schema == NULL)
		member_schema = json_object_get(schema, "additionalProperties");
	if (json_is_false(member_schema))
		return refuse_member(properties, inner.text, err);
	return check(member_schema, value, inner.text, err);
}

static int check_object(const json_t *schema, const json_t *value, const char *place,
			struct error *err)
{
	if (check_bounds(schema, (struct bounds){"minProperties", "maxProperties", " members"},
			 (double)json_object_size(value), place, err) < 0)
		return -1;
	const char *name;
	json_t *member;
	json_object_foreach ((json_t *)value, name, member)
		if (check_member(schema, name, member, place, err) < 0)
			return -1;
	size_t index;
	json_t *required;
	json_array_foreach (json_object_get(schema, "required"), index, required)
		if (json_object_get(value, json_string_value(required)) == NULL)
			return fail(err, E_INVALID, "%s is required",
				    member_place(place, json_string_value(required)).text);
	return 0;
}

static int check(const json_t *schema, const json_t *value, const char *place, struct error *err)
{
	schema = api_resolve(schema);
	if (!json_is_object(schema))
		return 0;
	const char *type = json_get_text(schema, "type", NULL);
	if (type != NULL && (value == NULL || !has_type(value, type)))
		return fail(err, E_INVALID, "%s must be %s %s",
			    place[0] != '\0' ? place : "the request",
			    strchr("aio", type[0]) != NULL ? "an" : "a", type);
	const json_t *choices = json_object_get(schema, "enum");
	if (choices != NULL)
		return check_choice(choices, value, place, err);
	if (json_is_number(value))
		return check_bounds(schema, (struct bounds){"minimum", "maximum", ""},
				    json_number_value(value), place, err);
	if (json_is_string(value))
		return check_string(schema, value, place, err);
	if (json_is_array(value))
		return check_array(schema, value, place, err);
	return json_is_object(value) ? check_object(schema, value, place, err) : 0;
}

int validate(const json_t *schema, const json_t *value, struct error *err)
{
	return check(schema, value, "", err);
}
