libsessions_a_SOURCES += \
	sessions/network/address.c \
	sessions/network/address.h \
	sessions/network/egress.c \
	sessions/network/egress.h \
	sessions/network/rules.c \
	sessions/network/rules.h
