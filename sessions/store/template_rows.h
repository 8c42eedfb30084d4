/* The templates table. */
#pragma once

#include "base/json.h"

struct db;

/* Sets each in `templates`, by its name. */
void template_rows_read(struct db *db, json_t *templates);
/* A NULL `definition` deletes it. */
void template_row_set(struct db *db, const char *name, const char *definition);
