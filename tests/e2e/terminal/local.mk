tests_e2e_tests_SOURCES += \
	tests/e2e/terminal/attach.c \
	tests/e2e/terminal/cli.c \
	tests/e2e/terminal/processes.c \
	tests/e2e/terminal/screen.c
