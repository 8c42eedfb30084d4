tests_e2e_tests_SOURCES += \
	tests/e2e/guest/freeze.c \
	tests/e2e/guest/link.c \
	tests/e2e/guest/processes.c \
	tests/e2e/guest/speaker.c \
	tests/e2e/guest/speaker.h \
	tests/e2e/guest/spool.c
