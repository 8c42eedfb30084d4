check_PROGRAMS += tests/sdk-tests

tests_sdk_tests_CPPFLAGS = $(tests_cppflags)
tests_sdk_tests_LDADD = $(tests_ldadd)
tests_sdk_tests_SOURCES = \
	tests/e2e/mcp/client.c \
	tests/e2e/mcp/harness.c \
	tests/e2e/mcp/proxy.c \
	tests/e2e/tls/certificates.c \
	tests/sdk/examples.c \
	tests/sdk/mcp.c \
	tests/sdk/packages.c \
	tests/sdk/scenarios.c
EXTRA_DIST += tests/sdk/left_out.json tests/sdk/model.mjs tests/sdk/scenarios.mjs
EXTRA_DIST += tests/sdk/scenarios.py tests/sdk/run.py
