sandbar_SOURCES += \
	clients/cli/commands/setup.c
