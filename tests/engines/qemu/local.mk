tests_engine_tests_SOURCES += \
	tests/engines/qemu/backend.c \
	tests/engines/qemu/engine.c \
	tests/engines/qemu/engine.h \
	tests/engines/qemu/memory.c \
	tests/engines/qemu/snapshots.c
