tests_e2e_tests_SOURCES += \
	tests/e2e/terminal/attach.c \
	tests/e2e/terminal/cli.c \
	tests/e2e/terminal/processes.c \
	tests/e2e/terminal/screen.c \
	tests/e2e/terminal/shell.c

tests_unit_tests_LDADD += $(VTERM_LIBS)
tests_unit_tests_SOURCES += \
	sessions/screen/emulator.c \
	sessions/screen/grid.c \
	sessions/screen/modes.c \
	sessions/screen/picture.c \
	sessions/screen/token.c \
	tests/e2e/terminal/emulator.c \
	tests/e2e/terminal/websocket_frame.c

EXTRA_DIST += tests/e2e/terminal/relay.mjs
