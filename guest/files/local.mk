sandbar_guest_SOURCES += \
	guest/files/files.h \
	guest/files/path.c \
	guest/files/path.h \
	guest/files/read.c \
	guest/files/replacement.c \
	guest/files/replacement.h \
	guest/files/write.c
