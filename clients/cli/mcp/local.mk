sandbar_SOURCES += \
	clients/cli/commands/mcp.c
