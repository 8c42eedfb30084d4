sandbar_SOURCES += \
	clients/cli/commands/relay.c \
	clients/cli/ssh/address.c \
	clients/cli/ssh/address.h \
	clients/cli/ssh/channel.c \
	clients/cli/ssh/channel.h \
	clients/cli/ssh/greeting.c \
	clients/cli/ssh/greeting.h \
	clients/cli/ssh/login.c \
	clients/cli/ssh/login.h \
	clients/cli/ssh/login_path.c \
	clients/cli/ssh/login_path.h \
	clients/cli/ssh/mux.c \
	clients/cli/ssh/mux.h \
	clients/cli/ssh/process.c \
	clients/cli/ssh/process.h \
	clients/cli/ssh/tunnel.c \
	clients/cli/ssh/tunnel.h
