libsessions_a_SOURCES += \
	sessions/store/template_rows.c \
	sessions/store/template_rows.h \
	sessions/templates/claim.c \
	sessions/templates/claim.h \
	sessions/templates/own.c \
	sessions/templates/own.h \
	sessions/templates/pool.c \
	sessions/templates/pool.h \
	sessions/templates/setup.c \
	sessions/templates/setup.h \
	sessions/templates/templates.c \
	sessions/templates/templates.h
