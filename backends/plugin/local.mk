libbackends_a_SOURCES += \
	backends/plugin/backend.c \
	backends/plugin/program.c \
	backends/plugin/program.h \
	backends/plugin/protocol.c \
	backends/plugin/protocol.h \
	backends/plugin/provided.c \
	backends/plugin/provided.h

EXTRA_DIST += deploy/plugins
