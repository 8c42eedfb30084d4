tests_engine_tests_SOURCES += \
	tests/engines/bubblewrap/engine.c
