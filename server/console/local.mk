sandbard_SOURCES += \
	server/console/console.c \
	server/console/console.h
