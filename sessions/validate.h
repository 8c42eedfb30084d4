/* Checks a value against the part of JSON Schema that our own documents use: type, enum, minimum,
 * maximum, minLength, maxLength, pattern, items, minItems, maxItems, properties, required,
 * additionalProperties, propertyNames, maxProperties, and $ref into the OpenAPI document.
 * A string may hold a NUL only if its schema has "x-binary". */
#pragma once

#include "base/json.h"

int validate(const json_t *schema, const json_t *value, struct error *err);
