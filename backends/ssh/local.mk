libbackends_a_SOURCES += \
	backends/ssh/agent.c \
	backends/ssh/agent.h \
	backends/ssh/backend.c \
	backends/ssh/build.c \
	backends/ssh/build.h \
	backends/ssh/connection.c \
	backends/ssh/connection.h \
	backends/ssh/known_hosts.c \
	backends/ssh/known_hosts.h \
	backends/ssh/login.c \
	backends/ssh/login.h \
	backends/ssh/pump.c \
	backends/ssh/pump.h \
	backends/ssh/records.c \
	backends/ssh/records.h \
	backends/ssh/request.c \
	backends/ssh/request.h \
	backends/ssh/target.c \
	backends/ssh/target.h

include backends/ssh/remote/local.mk
