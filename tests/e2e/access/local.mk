tests_e2e_tests_SOURCES += \
	tests/e2e/access/bounds.c \
	tests/e2e/access/helpers.h \
	tests/e2e/access/quotas.c \
	tests/e2e/access/streams.c \
	tests/e2e/access/tokens.c \
	tests/e2e/access/usage.c \
	tests/e2e/access/walk.c
