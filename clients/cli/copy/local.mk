sandbar_SOURCES += \
	clients/cli/commands/cp.c
