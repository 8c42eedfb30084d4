sandbar_SOURCES += \
	clients/cli/commands/mcp.c \
	clients/cli/mcp/delivery.c \
	clients/cli/mcp/delivery.h \
	clients/cli/mcp/events.c \
	clients/cli/mcp/events.h \
	clients/cli/mcp/lines.c \
	clients/cli/mcp/lines.h \
	clients/cli/mcp/messages.c \
	clients/cli/mcp/messages.h \
	clients/cli/mcp/preparation.c \
	clients/cli/mcp/preparation.h \
	clients/cli/mcp/relay.c \
	clients/cli/mcp/relay.h
