sandbar_guest_SOURCES += \
	guest/network/listeners.c \
	guest/network/listeners.h \
	guest/network/presets.c \
	guest/network/presets.h \
	guest/network/proxy_command.c \
	guest/network/proxy_command.h \
	guest/network/trust.c \
	guest/network/trust.h \
	guest/network/tunnel.c \
	guest/network/tunnel.h

EXTRA_DIST += guest/network/fetch.cjs
guest/network/presets.$(OBJEXT): guest/network/fetch.cjs
