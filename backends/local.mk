noinst_LIBRARIES += libbackends.a

libbackends_a_SOURCES = \
	backends/backend.c \
	backends/backend.h \
	backends/bubblewrap/arguments.c \
	backends/bubblewrap/arguments.h \
	backends/bubblewrap/backend.c \
	backends/bubblewrap/backend.h \
	backends/bubblewrap/diagnosis.c \
	backends/bubblewrap/diagnosis.h \
	backends/bubblewrap/identity.c \
	backends/bubblewrap/identity.h \
	backends/bubblewrap/launch.c \
	backends/bubblewrap/launch.h \
	backends/bubblewrap/layout.h \
	backends/bubblewrap/record.c \
	backends/bubblewrap/record.h \
	backends/bubblewrap/seccomp.c \
	backends/bubblewrap/seccomp.h \
	backends/bubblewrap/sharing.c \
	backends/bubblewrap/sharing.h \
	backends/child.c \
	backends/child.h \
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
	backends/steps.c \
	backends/steps.h \
	backends/tree.c \
	backends/tree.h
