tests_e2e_tests_SOURCES += \
	tests/e2e/core/bad_link.c \
	tests/e2e/core/bad_requests.c \
	tests/e2e/core/batches.c \
	tests/e2e/core/bounds.c \
	tests/e2e/core/compression.c \
	tests/e2e/core/durability.c \
	tests/e2e/core/input.c \
	tests/e2e/core/lifecycle.c \
	tests/e2e/core/neighbours.c \
	tests/e2e/core/output.c \
	tests/e2e/core/outside_clients.c \
	tests/e2e/core/pretender.c \
	tests/e2e/core/pretender.h \
	tests/e2e/core/processes.c \
	tests/e2e/core/recent_output.c \
	tests/e2e/core/recovery.c \
	tests/e2e/core/retention.c \
	tests/e2e/core/retries.c \
	tests/e2e/core/sandboxes.c \
	tests/e2e/core/templates.c \
	tests/e2e/core/sessions.c
