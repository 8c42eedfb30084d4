sandbar_SOURCES += \
	clients/cli/commands/cp.c \
	clients/cli/copy/progress.c \
	clients/cli/copy/progress.h \
	clients/cli/copy/transfer.c \
	clients/cli/copy/transfer.h
