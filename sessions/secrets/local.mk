libsessions_a_SOURCES += \
	sessions/secrets/authority.c \
	sessions/secrets/authority.h \
	sessions/secrets/grants.c \
	sessions/secrets/grants.h \
	sessions/secrets/key.c \
	sessions/secrets/key.h \
	sessions/secrets/scope.c \
	sessions/secrets/scope.h \
	sessions/secrets/secret_ops.c \
	sessions/secrets/secrets.c \
	sessions/secrets/secrets.h \
	sessions/store/secret_rows.c \
	sessions/store/secret_rows.h
