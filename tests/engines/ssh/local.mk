tests_engine_tests_SOURCES += \
	tests/engines/ssh/engine.c \
	tests/engines/ssh/host.h \
	tests/engines/ssh/hosts.c \
	tests/engines/ssh/keys.c \
	tests/engines/ssh/outages.c \
	tests/engines/ssh/proxy.c
