sandbar_SOURCES += \
	clients/cli/commands/apply.c \
	clients/cli/commands/diff.c \
	clients/cli/commands/sync.c \
	clients/cli/project/apply.h \
	clients/cli/project/apply_branch.c \
	clients/cli/project/apply_files.c \
	clients/cli/project/changes.c \
	clients/cli/project/changes.h \
	clients/cli/project/defaults.c \
	clients/cli/project/defaults.h \
	clients/cli/project/git.c \
	clients/cli/project/git.h \
	clients/cli/project/git_config.c \
	clients/cli/project/git_config.h \
	clients/cli/project/history.c \
	clients/cli/project/history.h \
	clients/cli/project/identity.c \
	clients/cli/project/identity.h \
	clients/cli/project/listing.c \
	clients/cli/project/listing.h \
	clients/cli/project/inherit.c \
	clients/cli/project/inherit.h \
	clients/cli/project/local_files.c \
	clients/cli/project/local_files.h \
	clients/cli/project/names.h \
	clients/cli/project/objections.c \
	clients/cli/project/objections.h \
	clients/cli/project/place.c \
	clients/cli/project/place.h \
	clients/cli/project/plan.c \
	clients/cli/project/plan.h \
	clients/cli/project/project.c \
	clients/cli/project/project.h \
	clients/cli/project/record.c \
	clients/cli/project/record.h \
	clients/cli/project/rewind.c \
	clients/cli/project/rewind.h \
	clients/cli/project/script.c \
	clients/cli/project/script.h \
	clients/cli/project/send.c \
	clients/cli/project/send.h \
	clients/cli/project/uncovered.c \
	clients/cli/project/uncovered.h

# The script becomes an array's initialiser, since assemblers differ on including a file.
EXTRA_DIST += clients/cli/project/sandbox.bash
MOSTLYCLEANFILES = clients/cli/project/sandbox.inc
clients/cli/project/script.$(OBJEXT): clients/cli/project/sandbox.inc
clients/cli/project/sandbox.inc: clients/cli/project/sandbox.bash
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@
