tests_engine_tests_SOURCES += \
	backends/limits/controllers.c \
	backends/limits/hierarchy.c \
	backends/mounts/path.c \
	tests/engines/limits/bubblewrap.c \
	tests/engines/limits/checks.c \
	tests/engines/limits/checks.h \
	tests/engines/limits/hierarchy.c
