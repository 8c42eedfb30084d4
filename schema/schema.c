#include "schema/schema.h"

#include <stddef.h>

/* The assembler finds the file through the include path; local.mk has the dependencies. */
#define EMBED(name, path)                                                                          \
	extern const char(name)[];                                                                 \
	__asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" path             \
		"\"\n.byte 0\n.popsection")

EMBED(schema_tools, "schema/tools.json");
EMBED(schema_substrate_tools, "schema/substrate_tools.json");

EMBED(openapi_core, "schema/openapi/core.json");
EMBED(openapi_lifecycle, "schema/openapi/lifecycle.json");
EMBED(openapi_access, "schema/openapi/access.json");
EMBED(openapi_secrets, "schema/openapi/secrets.json");
EMBED(openapi_audit, "schema/openapi/audit.json");
EMBED(openapi_console, "schema/openapi/console.json");
EMBED(openapi_metrics, "schema/openapi/metrics.json");
EMBED(openapi_substrate, "schema/openapi/substrate.json");

EMBED(migration_1, "schema/migrations/1.sql");
EMBED(migration_2, "schema/migrations/2.sql");
EMBED(migration_3, "schema/migrations/3.sql");
EMBED(migration_4, "schema/migrations/4.sql");
EMBED(migration_5, "schema/migrations/5.sql");
EMBED(migration_6, "schema/migrations/6.sql");

const char *const schema_migrations[] = {migration_1, migration_2, migration_3, migration_4,
					 migration_5, migration_6, NULL};

json_t *schema_openapi(void)
{
	static const char *const parts[] = {openapi_core,    openapi_lifecycle, openapi_access,
					    openapi_secrets, openapi_audit,     openapi_console,
					    openapi_metrics, openapi_substrate};
	json_t *document = json_object();
	for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
		json_t *part = json_loads(parts[i], JSON_REJECT_DUPLICATES, NULL);
		int merged = json_object_update_recursive(document, part);
		json_decref(part);
		if (merged < 0) {
			json_decref(document);
			return NULL;
		}
	}
	return document;
}
