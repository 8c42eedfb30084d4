bin_PROGRAMS += sandbar

sandbar_SOURCES = \
	clients/cli/api.c \
	clients/cli/api.h \
	clients/cli/attachment.c \
	clients/cli/attachment.h \
	clients/cli/collection.c \
	clients/cli/collection.h \
	clients/cli/command.c \
	clients/cli/command.h \
	clients/cli/commands/attach.c \
	clients/cli/commands/doctor.c \
	clients/cli/commands/down.c \
	clients/cli/commands/egress.c \
	clients/cli/commands/exec.c \
	clients/cli/commands/forward.c \
	clients/cli/commands/lifecycle.c \
	clients/cli/commands/logs.c \
	clients/cli/commands/processes.c \
	clients/cli/commands/sandboxes.c \
	clients/cli/commands/secret.c \
	clients/cli/commands/shell.c \
	clients/cli/commands/template.c \
	clients/cli/commands/tenant.c \
	clients/cli/commands/token.c \
	clients/cli/commands/ui.c \
	clients/cli/console.c \
	clients/cli/console.h \
	clients/cli/creation.c \
	clients/cli/creation.h \
	clients/cli/detach_key.c \
	clients/cli/detach_key.h \
	clients/cli/display.c \
	clients/cli/display.h \
	clients/cli/download.c \
	clients/cli/download.h \
	clients/cli/endpoint.c \
	clients/cli/endpoint.h \
	clients/cli/foreground.c \
	clients/cli/foreground.h \
	clients/cli/local_server.c \
	clients/cli/local_server.h \
	clients/cli/main.c \
	clients/cli/result.c \
	clients/cli/result.h \
	clients/cli/retry.c \
	clients/cli/retry.h \
	clients/cli/sandbox_options.c \
	clients/cli/sandbox_options.h \
	clients/cli/shutdown.c \
	clients/cli/shutdown.h \
	clients/cli/stream_reader.c \
	clients/cli/stream_reader.h \
	clients/cli/terminal.c \
	clients/cli/terminal.h \
	clients/cli/terminal_modes.c \
	clients/cli/terminal_modes.h \
	clients/cli/wait.c \
	clients/cli/wait.h
sandbar_LDADD = libnet.a libbase.a $(UV_LIBS) $(HTTP_PARSER_LIBS) $(JANSSON_LIBS)
# See base/crypto/openssl.h.
if !SERVER
sandbar_LDADD += $(CRYPTO_LIBS)
endif

include clients/cli/audit/local.mk
include clients/cli/copy/local.mk
include clients/cli/export/local.mk
include clients/cli/help/local.mk
include clients/cli/mcp/local.mk
include clients/cli/network/local.mk
include clients/cli/project/local.mk
include clients/cli/setup/local.mk
include clients/cli/ssh/local.mk
