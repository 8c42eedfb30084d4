bin_PROGRAMS += sandbard

sandbard_SOURCES = \
	server/attach/attach.c \
	server/attach/attachment.h \
	server/attach/from_client.c \
	server/exchange.h \
	server/flags.c \
	server/flags.h \
	server/heap.c \
	server/heap.h \
	server/json_body.c \
	server/main.c \
	server/mcp_http.c \
	server/readiness.c \
	server/readiness.h \
	server/rest/arguments.c \
	server/rest/arguments.h \
	server/rest/output.c \
	server/rest/rest.c \
	server/router.c \
	server/router.h \
	server/state.c \
	server/state.h
sandbard_LDADD = libhttp.a libmcp.a libsessions.a libbackends.a libschema.a libnet.a libbase.a \
	$(UV_LIBS) $(WEBSOCKETS_LIBS) $(NGHTTP2_LIBS) $(HTTP_PARSER_LIBS) $(SQLITE_LIBS) $(LZ4_LIBS) \
	$(JANSSON_LIBS) $(CRYPTO_LIBS) $(SECCOMP_LIBS) $(PCRE2_LIBS) $(VTERM_LIBS) $(SSH_LIBS) $(YAML_LIBS)

include server/access/local.mk
include server/console/local.mk
include server/e2b/local.mk
include server/egress/local.mk
include server/grpc/local.mk
include server/metrics/local.mk
include server/ports/local.mk
include server/substrate/local.mk
