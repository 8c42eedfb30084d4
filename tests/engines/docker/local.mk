tests_engine_tests_SOURCES += \
	tests/engines/docker/engine.c
