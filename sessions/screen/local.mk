libsessions_a_SOURCES += \
	sessions/screen/get_screen.c
