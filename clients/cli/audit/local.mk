sandbar_SOURCES += \
	base/trail/chain.c \
	base/trail/chain.h \
	clients/cli/audit/exported.c \
	clients/cli/audit/exported.h \
	clients/cli/commands/audit.c
