sandbar_SOURCES += \
	clients/cli/commands/apply.c \
	clients/cli/commands/diff.c \
	clients/cli/commands/sync.c
