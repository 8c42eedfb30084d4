EXTRA_DIST += tests/engines/snapshots/tree.py

tests_engine_tests_SOURCES += \
	tests/engines/snapshots/calls.h \
	tests/engines/snapshots/containers.c \
	tests/engines/snapshots/copies.c \
	tests/engines/snapshots/disks.c \
	tests/engines/snapshots/interrupted.c \
	tests/engines/snapshots/remote.c
