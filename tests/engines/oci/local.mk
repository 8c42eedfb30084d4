tests_engine_tests_SOURCES += \
	tests/engines/oci/engine.c
