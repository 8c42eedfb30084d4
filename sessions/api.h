/* The OpenAPI document, read into the routes that it declares. */
#pragma once

#include "base/json.h"

enum api_body {
	API_BODY_NONE,
	API_BODY_JSON,
	API_BODY_BYTES,
};

/* At the end of a route's path, it matches all the rest. */
#define API_ANY_PATH "/{rest}"

struct api_route {
	const char *operation;
	char method[8];
	const char *path;   /* with {placeholders} */
	json_t *parameters; /* OpenAPI parameter objects, resolved */
	enum api_body body;
	const char *reply_type;     /* the media type of a 200, or NULL */
	const json_t *reply_schema; /* of that, resolved; or NULL */
	bool is_public;
	bool passes_through; /* any method, and the rest of the path and the query are not ours */
	json_t *arguments;   /* a schema for the parameters and the body's members together */
};

int api_load(struct error *err);
json_t *api_document(void);
/* Ends with an entry whose operation is NULL. */
const struct api_route *api_routes(void);
const struct api_route *api_find(const char *operation);
const json_t *api_schema(const char *name);
/* What a {"$ref"} points to, or else `value` itself. */
json_t *api_resolve(const json_t *value);
/* The member of a call's arguments that a parameter fills. */
const char *api_argument_name(const json_t *parameter);
