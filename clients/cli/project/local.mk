sandbar_SOURCES += \
	clients/cli/commands/apply.c \
	clients/cli/commands/diff.c \
	clients/cli/commands/sync.c \
	clients/cli/project/git.c \
	clients/cli/project/git.h \
	clients/cli/project/identity.c \
	clients/cli/project/identity.h \
	clients/cli/project/names.h
