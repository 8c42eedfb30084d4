sandbar_guest_SOURCES += \
	guest/remote/remote.c \
	guest/remote/remote.h
