tests_engine_tests_SOURCES += \
	tests/engines/ssh/engine.c
