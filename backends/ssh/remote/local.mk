pkglibexec_PROGRAMS += sandbar-remote

sandbar_remote_SOURCES = \
	backends/ssh/remote/absent.c \
	backends/ssh/remote/answer.c \
	backends/ssh/remote/answer.h \
	backends/ssh/remote/main.c \
	backends/ssh/remote/relay.c \
	backends/ssh/remote/relay.h \
	backends/ssh/remote/site.c \
	backends/ssh/remote/site.h \
	backends/ssh/remote/unconfined.c \
	backends/ssh/remote/unconfined.h
sandbar_remote_LDADD = libbackends.a libbase.a $(JANSSON_LIBS) $(SECCOMP_LIBS)

# Static, so that it needs nothing from the host. The sanitizers cannot be.
if !SANITIZERS
sandbar_remote_LDFLAGS = $(AM_LDFLAGS) -static
endif
