/* The documents in this folder, as text compiled into the program. */
#pragma once

#include <jansson.h>

extern const char schema_tools[];
extern const char schema_substrate_tools[];
/* In order, ending with NULL. A database's user_version counts those that were applied. */
extern const char *const schema_migrations[];

/* The parts in openapi/ as one new document. NULL if one of them is not JSON. */
json_t *schema_openapi(void);
