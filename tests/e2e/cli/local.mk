tests_e2e_tests_SOURCES += \
	tests/e2e/cli/commands.c \
	tests/e2e/cli/exec.c \
	tests/e2e/cli/export.c \
	tests/e2e/cli/export_mock.c \
	tests/e2e/cli/help.c \
	tests/e2e/cli/http_client.c \
	tests/e2e/cli/json.c \
	tests/e2e/cli/lifecycle.c \
	tests/e2e/cli/reconnect.c \
	tests/e2e/cli/server.c
