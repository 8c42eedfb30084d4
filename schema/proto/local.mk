served_protos = \
	schema/proto/ateenv/v1alpha/env.proto \
	schema/proto/ateenv/v1alpha/guest.proto \
	schema/proto/google/protobuf/duration.proto \
	schema/proto/google/protobuf/timestamp.proto \
	schema/proto/grpc/health/v1/health.proto \
	schema/proto/grpc/reflection/v1/reflection.proto \
	schema/proto/grpc/reflection/v1alpha/reflection.proto
protos = $(served_protos) schema/proto/outline.proto

# Automake must see these names as they are.
proto_sources = \
	schema/proto/ateenv/v1alpha/env.pb-c.c \
	schema/proto/ateenv/v1alpha/guest.pb-c.c \
	schema/proto/google/protobuf/duration.pb-c.c \
	schema/proto/google/protobuf/timestamp.pb-c.c \
	schema/proto/grpc/health/v1/health.pb-c.c \
	schema/proto/grpc/reflection/v1/reflection.pb-c.c \
	schema/proto/grpc/reflection/v1alpha/reflection.pb-c.c \
	schema/proto/outline.pb-c.c

noinst_LIBRARIES += libproto.a
libproto_a_CFLAGS = $(AM_CFLAGS) -Wno-missing-braces
nodist_libproto_a_SOURCES = $(proto_sources)

AM_CPPFLAGS += -Ischema/proto $(PROTOBUF_C_CFLAGS)
BUILT_SOURCES = schema/proto/descriptors.bin
CLEANFILES = schema/proto/descriptors.bin $(proto_sources) $(proto_sources:.c=.h)
EXTRA_DIST += $(protos)

run_protoc = $(PROTOC_C) -I$(srcdir)/schema/proto

# One rule makes all, and its target last.
schema/proto/descriptors.bin: $(protos)
	$(AM_V_GEN)$(MKDIR_P) schema/proto && \
	$(run_protoc) --c_out=schema/proto $(protos:schema/proto/%=%) && \
	$(run_protoc) --descriptor_set_out=$@ $(served_protos:schema/proto/%=%)

$(proto_sources) $(proto_sources:.c=.h): schema/proto/descriptors.bin ;
schema/proto/descriptors.$(OBJEXT): schema/proto/descriptors.bin
