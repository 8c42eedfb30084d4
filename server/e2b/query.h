#pragma once

#include "base/json.h"

/* A query string as an object of texts. The values of a repeated name are joined with commas. */
json_t *e2b_parse_query(const char *query, struct error *err);
/* Bytes in the form that the operations take for a name. */
json_t *e2b_name_to_json(const void *bytes, size_t length);
