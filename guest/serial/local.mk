sandbar_guest_SOURCES += \
	guest/serial/acceptor.c \
	guest/serial/acceptor.h \
	guest/serial/bridge.c \
	guest/serial/bridge.h \
	guest/serial/enclosure.c \
	guest/serial/enclosure.h \
	guest/serial/holder.c \
	guest/serial/holder.h \
	guest/serial/saver.c \
	guest/serial/saver.h
