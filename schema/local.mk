noinst_LIBRARIES += libschema.a

libschema_a_SOURCES = schema/schema.c schema/schema.h

schema_documents = \
	schema/migrations/1.sql \
	schema/openapi.json \
	schema/tools.json

EXTRA_DIST += $(schema_documents)
schema/schema.$(OBJEXT): $(schema_documents)
