sandbar_guest_SOURCES += \
	guest/serial/bridge.c \
	guest/serial/bridge.h \
	guest/serial/holder.c \
	guest/serial/holder.h
