noinst_LIBRARIES += libbackends.a

libbackends_a_SOURCES = \
	backends/backend.c \
	backends/backend.h \
	backends/box_files.c \
	backends/box_files.h \
	backends/child.c \
	backends/child.h \
	backends/dial.c \
	backends/dial.h \
	backends/durable.c \
	backends/durable.h \
	backends/holder.c \
	backends/holder.h \
	backends/options.c \
	backends/options.h \
	backends/queue.c \
	backends/queue.h \
	backends/record.c \
	backends/record.h \
	backends/run.c \
	backends/run.h \
	backends/tool.c \
	backends/tool.h \
	backends/tree.c \
	backends/tree.h \
	backends/wait.c \
	backends/wait.h

include backends/bubblewrap/local.mk
include backends/docker/local.mk
include backends/images/local.mk
include backends/kubernetes/local.mk
include backends/limits/local.mk
include backends/mounts/local.mk
include backends/oci/local.mk
include backends/plugin/local.mk
include backends/qemu/local.mk
include backends/snapshots/local.mk
include backends/ssh/local.mk
