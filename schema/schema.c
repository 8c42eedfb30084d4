#include "schema/schema.h"

#include <stddef.h>

/* The assembler finds the file through the include path; local.mk has the dependencies. */
#define EMBED(name, path)                                                                          \
	__asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" path             \
		"\"\n.byte 0\n.popsection")

EMBED(schema_openapi, "schema/openapi.json");
EMBED(schema_tools, "schema/tools.json");

extern const char migration_1[];
EMBED(migration_1, "schema/migrations/1.sql");

const char *const schema_migrations[] = {migration_1, NULL};
