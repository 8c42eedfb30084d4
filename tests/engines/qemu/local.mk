tests_engine_tests_SOURCES += \
	tests/engines/qemu/engine.c
