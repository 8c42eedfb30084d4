tests_engine_tests_SOURCES += \
	tests/engines/qemu/backend.c \
	tests/engines/qemu/engine.c
