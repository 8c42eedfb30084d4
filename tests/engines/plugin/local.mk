tests_engine_tests_SOURCES += \
	tests/engines/plugin/engine.c \
	tests/engines/plugin/protocol.c
