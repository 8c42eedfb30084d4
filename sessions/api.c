#include "sessions/api.h"

#include "base/id.h"
#include "base/map.h"
#include "schema/schema.h"

#include <ctype.h>
#include <string.h>

static json_t *document;
static struct api_route *routes;
static size_t route_count;
static struct map routes_by_operation;

json_t *api_document(void)
{
	return document;
}

const struct api_route *api_routes(void)
{
	return routes;
}

const struct api_route *api_find(const char *operation)
{
	return map_get(&routes_by_operation, TEXT_KEY(operation));
}

const json_t *api_schema(const char *name)
{
	return json_object_get(json_object_get(json_object_get(document, "components"), "schemas"),
			       name);
}

json_t *api_resolve(const json_t *value)
{
	const char *pointer = json_get_text(value, "$ref", NULL);
	if (pointer == NULL)
		return (json_t *)value;
	json_t *target = document;
	while ((pointer = strchr(pointer, '/')) != NULL) {
		char name[ID_SIZE];
		pointer++;
		snprintf(name, sizeof name, "%.*s", (int)strcspn(pointer, "/"), pointer);
		target = json_object_get(target, name);
	}
	return target;
}

const char *api_argument_name(const json_t *parameter)
{
	return json_get_text(parameter, "x-argument", json_get_text(parameter, "name", ""));
}

static void add_parameters(struct api_route *route, const json_t *owner)
{
	size_t index;
	json_t *each;
	json_array_foreach (json_object_get(owner, "parameters"), index, each) {
		json_t *parameter = api_resolve(each);
		const char *name = api_argument_name(parameter);
		json_array_append(route->parameters, parameter);
		json_object_set(json_object_get(route->arguments, "properties"), name,
				json_object_get(parameter, "schema"));
		if (json_get_bool(parameter, "required"))
			json_array_append_new(json_object_get(route->arguments, "required"),
					      json_string(name));
	}
}

static void add_body(struct api_route *route, const json_t *description)
{
	const json_t *content = json_object_get(
		api_resolve(json_object_get(description, "requestBody")), "content");
	const json_t *json = json_object_get(content, "application/json");
	route->body = json != NULL      ? API_BODY_JSON
		      : content != NULL ? API_BODY_BYTES
					: API_BODY_NONE;

	const json_t *schema = api_resolve(json_object_get(json, "schema"));
	json_object_update(json_object_get(route->arguments, "properties"),
			   json_object_get(schema, "properties"));
	json_array_extend(json_object_get(route->arguments, "required"),
			  json_object_get(schema, "required"));
}

static const char *reply_type(const json_t *description)
{
	const json_t *success = json_object_get(json_object_get(description, "responses"), "200");
	return json_object_iter_key(json_object_iter(json_object_get(success, "content")));
}

static const json_t *reply_schema(const json_t *description)
{
	const json_t *success = json_object_get(json_object_get(description, "responses"), "200");
	const json_t *json =
		json_object_get(json_object_get(success, "content"), "application/json");
	return api_resolve(json_object_get(json, "schema"));
}

static void add_route(const char *path, const json_t *path_item, const char *method,
		      const json_t *description)
{
	routes = mem_resize(routes, (route_count + 2) * sizeof *routes);
	struct api_route *route = &routes[route_count++];
	routes[route_count] = (struct api_route){0};
	*route = (struct api_route){
		.operation = json_get_text(description, "operationId", ""),
		.path = path,
		.parameters = json_array(),
		.reply_type = reply_type(description),
		.reply_schema = reply_schema(description),
		.passes_through = strstr(path, API_ANY_PATH) != NULL,
		.is_public = json_object_get(description, "security") != NULL,
		.arguments = json_pack("{s:s, s:b, s:{}, s:[]}", "type", "object",
				       "additionalProperties", false, "properties", "required"),
	};
	for (size_t i = 0; method[i] != '\0' && i + 1 < sizeof route->method; i++)
		route->method[i] = (char)toupper((unsigned char)method[i]);
	add_parameters(route, path_item);
	add_parameters(route, description);
	add_body(route, description);
}

int api_load(struct error *err)
{
	document = schema_openapi();
	if (document == NULL)
		return fail(err, E_INTERNAL, "a part of the OpenAPI document is not JSON");
	const char *path;
	json_t *path_item;
	json_object_foreach (json_object_get(document, "paths"), path, path_item) {
		const char *method;
		json_t *description;
		json_object_foreach (path_item, method, description)
			if (json_object_get(description, "operationId") != NULL)
				add_route(path, path_item, method, description);
	}
	for (size_t i = 0; i < route_count; i++)
		map_put(&routes_by_operation, TEXT_KEY(routes[i].operation), &routes[i]);
	return 0;
}
