sandbard_SOURCES += \
	server/access/access.h \
	server/access/origin.c \
	server/access/token.c
