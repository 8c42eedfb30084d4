sandbar_SOURCES += \
	clients/cli/commands/setup.c \
	clients/cli/setup/document.c \
	clients/cli/setup/document.h \
	clients/cli/setup/format.c \
	clients/cli/setup/format.h \
	clients/cli/setup/harnesses.c \
	clients/cli/setup/harnesses.h \
	clients/cli/setup/json_format.c \
	clients/cli/setup/plan.c \
	clients/cli/setup/plan.h \
	clients/cli/setup/setting.c \
	clients/cli/setup/setting.h \
	clients/cli/setup/toml_format.c \
	clients/cli/setup/toml_parse.c \
	clients/cli/setup/toml_parse.h
