tests_engine_tests_SOURCES += \
	tests/engines/oci/engine.c \
	tests/engines/oci/engine.h \
	tests/engines/oci/memory.c \
	tests/engines/oci/runtimes.c
