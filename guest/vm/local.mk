sandbar_guest_SOURCES += \
	guest/vm/clock.c \
	guest/vm/clock.h \
	guest/vm/devices.c \
	guest/vm/devices.h \
	guest/vm/root.c \
	guest/vm/root.h \
	guest/vm/vm.c \
	guest/vm/vm.h \
	guest/vm/workload.c \
	guest/vm/workload.h
