tests_e2e_tests_SOURCES += \
	tests/e2e/project/apply.c \
	tests/e2e/project/copy.c \
	tests/e2e/project/helpers.h \
	tests/e2e/project/hostile.c \
	tests/e2e/project/own.c \
	tests/e2e/project/sync.c
