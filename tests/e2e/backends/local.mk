tests_e2e_tests_SOURCES += \
	tests/e2e/backends/host_files.h \
	tests/e2e/backends/isolation.c \
	tests/e2e/backends/isolation_lifecycle.c \
	tests/e2e/backends/mounts.c \
	tests/e2e/backends/toolchains.c
