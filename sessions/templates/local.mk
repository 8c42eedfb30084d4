libsessions_a_SOURCES += \
	sessions/store/template_rows.c \
	sessions/store/template_rows.h \
	sessions/templates/templates.c \
	sessions/templates/templates.h
