noinst_LIBRARIES += libbackends.a

libbackends_a_SOURCES = \
	backends/backend.c \
	backends/backend.h \
	backends/box_files.c \
	backends/box_files.h \
	backends/child.c \
	backends/child.h \
	backends/record.c \
	backends/record.h \
	backends/run.c \
	backends/run.h \
	backends/tree.c \
	backends/tree.h \
	backends/wait.c \
	backends/wait.h

include backends/bubblewrap/local.mk
include backends/mounts/local.mk
