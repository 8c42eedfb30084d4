#include "tests/support/openapi.h"

#include "schema/schema.h"
#include "tests/support/scratch.h"

#include <ctype.h>

static json_t *document(void)
{
	static json_t *parsed;
	if (parsed == NULL)
		parsed = schema_openapi();
	return parsed;
}

static json_t *follow(const char *pointer)
{
	json_t *node = document();
	for (const char *part = strchr(pointer, '/'); part != NULL; part = strchr(part + 1, '/'))
		node = json_object_get(node, text("%.*s", (int)strcspn(part + 1, "/"), part + 1));
	require(node != NULL, "%s", pointer);
	return node;
}

static json_t *resolve(json_t *node)
{
	const char *pointer = json_get_text(node, "$ref", NULL);
	return pointer == NULL ? node : resolve(follow(pointer));
}

static bool has_type(const json_t *value, const json_t *type)
{
	static const char *const names[] = {
		[JSON_OBJECT] = "object",   [JSON_ARRAY] = "array", [JSON_STRING] = "string",
		[JSON_INTEGER] = "integer", [JSON_REAL] = "number", [JSON_TRUE] = "boolean",
		[JSON_FALSE] = "boolean",   [JSON_NULL] = "null"};
	for (size_t i = 0; i < json_array_size(type); i++)
		if (has_type(value, json_array_get(type, i)))
			return true;
	const char *name = json_is_string(type) ? json_string_value(type) : "";
	return strcmp(name, names[json_typeof(value)]) == 0 ||
	       (strcmp(name, "number") == 0 && json_is_number(value));
}

/* Types and members only: the contract suite gives the rest to a full validator. */
static void check_value(const char *place, json_t *schema, json_t *value)
{
	require(!json_is_false(schema), "%s is not in the document", place);
	schema = resolve(schema);
	json_t *type = json_object_get(schema, "type");
	require(type == NULL || has_type(value, type), "%s is %.200s", place, text_of_json(value));
	size_t index;
	const char *key;
	json_t *member;
	json_array_foreach (value, index, member)
		check_value(place, json_object_get(schema, "items"), member);
	if (!json_is_object(value))
		return;
	json_array_foreach (json_object_get(schema, "required"), index, member)
		require(json_object_get(value, json_string_value(member)) != NULL, "%s lacks %s",
			place, json_string_value(member));
	json_object_foreach (value, key, member) {
		json_t *known = json_object_get(json_object_get(schema, "properties"), key);
		json_t *rule = known ? known : json_object_get(schema, "additionalProperties");
		if (rule != NULL)
			check_value(text("%s.%s", place, key), rule, member);
	}
}

static bool matches(const char *route, const char *path)
{
	while (*route != '\0') {
		if (*route == '{') {
			route = strchr(route, '}') + 1;
			path += strcspn(path, "/?");
		} else if (*route++ != *path++) {
			return false;
		}
	}
	return *path == '\0' || *path == '?';
}

static json_t *find_operation(const char *method, const char *path)
{
	char name[16] = "";
	for (size_t i = 0; method[i] != '\0' && i + 1 < sizeof name; i++)
		name[i] = (char)tolower(method[i]);
	const char *route;
	json_t *item;
	json_object_foreach (json_object_get(document(), "paths"), route, item)
		if (matches(route, path))
			return json_object_get(item, strcmp(name, "head") == 0 ? "get" : name);
	return NULL;
}

void openapi_check_reply(const char *method, const char *path, int status, json_t *body)
{
	/* A port's reply can be anything. */
	if (strstr(path, "/ports/") != NULL)
		return;
	const char *place = text("%s %.200s (%d): reply", method, path, status);
	json_t *responses = json_object_get(find_operation(method, path), "responses");
	json_t *error = follow("#/components/responses/Error");
	json_t *response = resolve(json_object_get(responses, text("%d", status)));
	if (response == NULL)
		response = resolve(json_object_get(responses, "default"));
	if (response == NULL)
		response = error;
	require(response != error || status >= 400, "%s is not in the document", place);
	if (body == NULL)
		return;
	json_t *content = json_object_get(json_object_get(response, "content"), "application/json");
	require(content != NULL, "%s is JSON, against the document", place);
	check_value(place, json_object_get(content, "schema"), body);
}
