libbackends_a_SOURCES += \
	backends/snapshots/attributes.c \
	backends/snapshots/attributes.h \
	backends/snapshots/content.c \
	backends/snapshots/content.h \
	backends/snapshots/copy.c \
	backends/snapshots/copy.h \
	backends/snapshots/entry.c \
	backends/snapshots/entry.h \
	backends/snapshots/snapshots.c \
	backends/snapshots/snapshots.h \
	backends/snapshots/walk.c \
	backends/snapshots/walk.h
