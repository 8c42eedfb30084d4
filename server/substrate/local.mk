sandbard_SOURCES += \
	server/substrate/environments.c \
	server/substrate/files.c \
	server/substrate/input.c \
	server/substrate/mcp.c \
	server/substrate/methods.h \
	server/substrate/names.c \
	server/substrate/names.h \
	server/substrate/output.c \
	server/substrate/process_message.c \
	server/substrate/process_message.h \
	server/substrate/processes.c \
	server/substrate/task.c \
	server/substrate/task.h
