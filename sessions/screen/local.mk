libsessions_a_SOURCES += \
	sessions/screen/cache.c \
	sessions/screen/cache.h \
	sessions/screen/emulator.c \
	sessions/screen/emulator.h \
	sessions/screen/get_screen.c \
	sessions/screen/grid.c \
	sessions/screen/grid.h \
	sessions/screen/modes.c \
	sessions/screen/modes.h \
	sessions/screen/picture.c \
	sessions/screen/picture.h \
	sessions/screen/renderer.c \
	sessions/screen/renderer.h \
	sessions/screen/replay.c \
	sessions/screen/replay.h \
	sessions/screen/token.c \
	sessions/screen/token.h \
	sessions/store/resize_rows.c \
	sessions/store/resize_rows.h
