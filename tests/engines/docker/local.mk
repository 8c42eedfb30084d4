EXTRA_DIST += tests/engines/docker/daemon.sh

tests_engine_tests_SOURCES += \
	tests/engines/docker/backend.c \
	tests/engines/docker/daemon.c \
	tests/engines/docker/daemon.h \
	tests/engines/docker/engine.c \
	tests/engines/docker/images.c \
	tests/engines/docker/images.h
