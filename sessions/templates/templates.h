/* Templates: a backend with its image and options, and defaults for a sandbox's settings. All of
 * them are in memory. */
#pragma once

#include "base/json.h"

struct db;

/* For start-up. */
void templates_load(struct db *db);
/* Their setups and warm pools. */
void templates_start(void);
void templates_stop(void);
/* A copy of the members that a sandbox gets. */
json_t *template_settings(const json_t *template);
const json_t *template_find(const char *name, struct error *err);
/* What a sandbox with this definition gets: the template's members, with its own over them. A later
 * change of the template does not reach it. */
json_t *template_apply(const json_t *definition, struct error *err);
/* The same, over any settings. */
json_t *settings_merge(const json_t *defaults, const json_t *definition, struct error *err);
