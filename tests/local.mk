check_PROGRAMS += tests/unit-tests tests/e2e-tests
check_LIBRARIES = tests/libsupport.a

tests_cppflags = $(AM_CPPFLAGS) $(TESTS_CFLAGS) -DSOURCE_DIR='"$(abs_srcdir)"'
tests_libraries = tests/libsupport.a libmcp.a libschema.a libnet.a libbase.a
tests_ldadd = $(tests_libraries) $(TESTS_LIBS) $(JANSSON_LIBS) $(UV_LIBS) $(SQLITE_LIBS) \
	$(CRYPTO_LIBS) $(NGHTTP2_LIBS) $(HTTP_PARSER_LIBS) $(PCRE2_LIBS)

tests_libsupport_a_CPPFLAGS = $(tests_cppflags)
tests_libsupport_a_SOURCES = \
	tests/support/api.c \
	tests/support/api.h \
	tests/support/box.c \
	tests/support/box.h \
	tests/support/build_log.c \
	tests/support/build_log.h \
	tests/support/cli.h \
	tests/support/e2e.h \
	tests/support/fixture.c \
	tests/support/fixture.h \
	tests/support/janitor.c \
	tests/support/janitor.h \
	tests/support/journal.c \
	tests/support/journal.h \
	tests/support/known.c \
	tests/support/known.h \
	tests/support/lifecycle.c \
	tests/support/lifecycle.h \
	tests/support/link_peer.c \
	tests/support/link_peer.h \
	tests/support/openapi.c \
	tests/support/openapi.h \
	tests/support/paths.c \
	tests/support/paths.h \
	tests/support/program.c \
	tests/support/program.h \
	tests/support/random.c \
	tests/support/random.h \
	tests/support/raw.c \
	tests/support/raw.h \
	tests/support/proxy_port.c \
	tests/support/proxy_port.h \
	tests/support/scratch.c \
	tests/support/scratch.h \
	tests/support/server.c \
	tests/support/server.h \
	tests/support/sse.c \
	tests/support/sse.h \
	tests/support/wait.c \
	tests/support/wait.h \
	tests/support/websocket.c \
	tests/support/websocket.h

tests_unit_tests_CPPFLAGS = $(tests_cppflags)
tests_unit_tests_LDADD = $(tests_ldadd)
tests_unit_tests_SOURCES =
tests_unit_tests_SOURCES += tests/unit/buf.c
tests_unit_tests_SOURCES += tests/unit/json.c
tests_unit_tests_SOURCES += tests/unit/link.c
tests_unit_tests_SOURCES += tests/unit/map.c
tests_unit_tests_SOURCES += tests/unit/spawn.c
tests_unit_tests_SOURCES += tests/unit/spool.c guest/processes/spool.c
tests_unit_tests_SOURCES += tests/unit/url.c
tests_unit_tests_SOURCES += tests/unit/utf8.c

tests_e2e_tests_CPPFLAGS = $(tests_cppflags)
tests_e2e_tests_LDADD = tests/libtorture.a $(tests_ldadd)
tests_e2e_tests_SOURCES =
include tests/e2e/access/local.mk
include tests/e2e/audit/local.mk
include tests/e2e/backends/local.mk
include tests/e2e/cli/local.mk
include tests/e2e/console/local.mk
include tests/e2e/core/local.mk
include tests/e2e/e2b/local.mk
include tests/e2e/faults/local.mk
include tests/e2e/files/local.mk
include tests/e2e/guest/local.mk
include tests/e2e/http/local.mk
include tests/e2e/journal/local.mk
include tests/e2e/laptop/local.mk
include tests/e2e/lifecycle/local.mk
include tests/e2e/mcp/local.mk
include tests/e2e/metrics/local.mk
include tests/e2e/network/local.mk
include tests/e2e/project/local.mk
include tests/e2e/secrets/local.mk
include tests/e2e/substrate/local.mk
include tests/e2e/terminal/local.mk
include tests/e2e/tls/local.mk
include tests/e2e/upgrade/local.mk

EXTRA_DIST += tests/clients/.npmrc tests/clients/package.json tests/clients/package-lock.json
EXTRA_DIST += tests/clients/attach.mjs tests/clients/contract.mjs

include tests/bench/local.mk
include tests/engines/local.mk
include tests/fuzz/local.mk
include tests/sdk/local.mk
include tests/torture/local.mk
