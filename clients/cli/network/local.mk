sandbar_SOURCES += \
	clients/cli/network/proposals.c \
	clients/cli/network/proposals.h \
	clients/cli/network/tunnel.c \
	clients/cli/network/tunnel.h
