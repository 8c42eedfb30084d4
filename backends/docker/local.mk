libbackends_a_SOURCES += \
	backends/docker/api.c \
	backends/docker/api.h \
	backends/docker/backend.c \
	backends/docker/container.c \
	backends/docker/container.h \
	backends/docker/create.c \
	backends/docker/create.h \
	backends/docker/door.c \
	backends/docker/door.h \
	backends/docker/image.c \
	backends/docker/image.h \
	backends/docker/limits.c \
	backends/docker/limits.h \
	backends/docker/origin.c \
	backends/docker/origin.h \
	backends/docker/snapshots.c \
	backends/docker/snapshots.h
