libsessions_a_SOURCES += \
	sessions/shell/session_ops.c \
	sessions/shell/state.c \
	sessions/shell/state.h \
	sessions/store/session_rows.c \
	sessions/store/session_rows.h
