sandbar_guest_SOURCES += \
	guest/vm/vm.c \
	guest/vm/vm.h
