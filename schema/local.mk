noinst_LIBRARIES += libschema.a

libschema_a_SOURCES = schema/schema.c schema/schema.h

schema_documents = \
	schema/migrations/1.sql \
	schema/migrations/2.sql \
	schema/migrations/3.sql \
	schema/migrations/4.sql \
	schema/migrations/5.sql \
	schema/migrations/6.sql \
	schema/openapi/access.json \
	schema/openapi/audit.json \
	schema/openapi/console.json \
	schema/openapi/core.json \
	schema/openapi/lifecycle.json \
	schema/openapi/metrics.json \
	schema/openapi/secrets.json \
	schema/openapi/substrate.json \
	schema/substrate_tools.json \
	schema/tools.json

EXTRA_DIST += $(schema_documents)
schema/schema.$(OBJEXT): $(schema_documents)
