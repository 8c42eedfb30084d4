sandbar_guest_SOURCES += \
	guest/shell/baseline.c \
	guest/shell/baseline.h \
	guest/shell/changes.c \
	guest/shell/changes.h \
	guest/shell/dump.c \
	guest/shell/dump.h \
	guest/shell/script.c \
	guest/shell/script.h \
	guest/shell/session.c \
	guest/shell/session.h

guest_scripts = guest/shell/dump.bash guest/shell/locals.bash guest/shell/trap.bash
EXTRA_DIST += $(guest_scripts)
guest/shell/script.$(OBJEXT): $(guest_scripts)
