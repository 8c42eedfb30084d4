sandbard_SOURCES += \
	server/ports/location.c \
	server/ports/location.h \
	server/ports/ports.c
