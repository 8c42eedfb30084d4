noinst_LIBRARIES += libmcp.a

libmcp_a_SOURCES = \
	mcp/job.c \
	mcp/job.h \
	mcp/job_arguments.c \
	mcp/mcp.c \
	mcp/mcp.h \
	mcp/memo.c \
	mcp/memo.h \
	mcp/output/output.c \
	mcp/output/output.h \
	mcp/output/scan.c \
	mcp/output/screen.c \
	mcp/output/show.c \
	mcp/output/watch.c \
	mcp/protocol.c \
	mcp/protocol.h \
	mcp/text/clean.c \
	mcp/text/clean.h \
	mcp/text/keys.c \
	mcp/text/keys.h \
	mcp/text/page.c \
	mcp/text/page.h \
	mcp/text/pattern.c \
	mcp/text/pattern.h \
	mcp/tools.c \
	mcp/tools.h \
	mcp/tools/checkpoints.c \
	mcp/tools/find.c \
	mcp/tools/handlers.h \
	mcp/tools/observe.c \
	mcp/tools/processes.c \
	mcp/tools/read_file.c \
	mcp/tools/sandboxes.c \
	mcp/tools/send_input.c \
	mcp/tools/shell.c \
	mcp/tools/write.c
