sandbar_SOURCES += \
	clients/cli/commands/export.c \
	clients/cli/export/archive.c \
	clients/cli/export/archive.h \
	clients/cli/export/files.c \
	clients/cli/export/journal.c \
	clients/cli/export/order.c \
	clients/cli/export/order.h \
	clients/cli/export/parts.h
