libbackends_a_SOURCES += \
	backends/mounts/gather.c \
	backends/mounts/gather.h \
	backends/mounts/guard.c \
	backends/mounts/guard.h \
	backends/mounts/idmap.c \
	backends/mounts/idmap.h \
	backends/mounts/layouts.c \
	backends/mounts/layouts.h \
	backends/mounts/mounts.c \
	backends/mounts/mounts.h \
	backends/mounts/path.c \
	backends/mounts/path.h \
	backends/mounts/shares.c \
	backends/mounts/shares.h \
	backends/mounts/toolchains.c \
	backends/mounts/toolchains.h \
	backends/mounts/uids.c \
	backends/mounts/uids.h
