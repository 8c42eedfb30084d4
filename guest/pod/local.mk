sandbar_guest_SOURCES += \
	base/pod.h \
	guest/pod/door.c \
	guest/pod/door.h \
	guest/pod/furnish.c \
	guest/pod/furnish.h \
	guest/pod/relay.c \
	guest/pod/relay.h
