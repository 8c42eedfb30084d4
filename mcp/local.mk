noinst_LIBRARIES += libmcp.a

libmcp_a_SOURCES = \
	mcp/job.c \
	mcp/job.h \
	mcp/mcp.c \
	mcp/mcp.h \
	mcp/output/output.c \
	mcp/output/output.h \
	mcp/output/scan.c \
	mcp/output/show.c \
	mcp/protocol.c \
	mcp/protocol.h \
	mcp/text/clean.c \
	mcp/text/clean.h \
	mcp/text/encoding.c \
	mcp/text/encoding.h \
	mcp/text/page.c \
	mcp/text/page.h \
	mcp/text/pattern.c \
	mcp/text/pattern.h \
	mcp/tools.c \
	mcp/tools.h \
	mcp/tools/files.c \
	mcp/tools/handlers.h \
	mcp/tools/processes.c \
	mcp/tools/run.c \
	mcp/tools/sandboxes.c
