/* The documents in this folder, as text compiled into the program. */
#pragma once

extern const char schema_openapi[];
extern const char schema_tools[];
/* In order, ending with NULL. A database's user_version counts those that were applied. */
extern const char *const schema_migrations[];
