sandbar_SOURCES += \
	clients/cli/help/candidates.c \
	clients/cli/help/candidates.h \
	clients/cli/help/complete.c \
	clients/cli/help/help.h \
	clients/cli/help/text.c
