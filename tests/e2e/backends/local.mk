tests_e2e_tests_SOURCES += \
	tests/e2e/backends/isolation.c \
	tests/e2e/backends/isolation_lifecycle.c
