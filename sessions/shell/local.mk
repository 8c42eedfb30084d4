libsessions_a_SOURCES += \
	sessions/shell/session_ops.c
