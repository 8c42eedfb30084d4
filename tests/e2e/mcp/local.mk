tests_e2e_tests_SOURCES += \
	tests/e2e/mcp/client.c \
	tests/e2e/mcp/client.h \
	tests/e2e/mcp/files.c \
	tests/e2e/mcp/find.c \
	tests/e2e/mcp/harness.c \
	tests/e2e/mcp/harness.h \
	tests/e2e/mcp/lifecycle.c \
	tests/e2e/mcp/outside.c \
	tests/e2e/mcp/protocol.c \
	tests/e2e/mcp/proxy.c \
	tests/e2e/mcp/proxy.h \
	tests/e2e/mcp/recovery.c \
	tests/e2e/mcp/sessions.c \
	tests/e2e/mcp/stdio.c \
	tests/e2e/mcp/terminal.c \
	tests/e2e/mcp/tools.c \
	tests/e2e/mcp/waits.c \
	tests/e2e/mcp/working_day.c

tests_unit_tests_SOURCES += tests/unit/mcp_text.c

EXTRA_DIST += tests/clients/mcp_conformance.mjs tests/clients/mcp_conformance.yml
EXTRA_DIST += tests/clients/mcp_sdk.mjs
