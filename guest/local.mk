pkglibexec_PROGRAMS += sandbar-guest

sandbar_guest_SOURCES = \
	guest/calls/call.c \
	guest/calls/call.h \
	guest/calls/job.c \
	guest/calls/job.h \
	guest/calls/job_pump.c \
	guest/calls/job_pump.h \
	guest/calls/methods.c \
	guest/calls/methods.h \
	guest/calls/results.c \
	guest/calls/results.h \
	guest/children.c \
	guest/children.h \
	guest/connection.c \
	guest/connection.h \
	guest/dispatch.c \
	guest/dispatch.h \
	guest/embed.h \
	guest/holdings.c \
	guest/holdings.h \
	guest/idle.c \
	guest/idle.h \
	guest/usage.c \
	guest/usage.h \
	guest/loop.c \
	guest/loop.h \
	guest/main.c \
	guest/options.c \
	guest/options.h \
	guest/spare.c \
	guest/spare.h \
	guest/processes/descendants.c \
	guest/processes/descendants.h \
	guest/processes/filter.c \
	guest/processes/filter.h \
	guest/processes/freeze.c \
	guest/processes/freeze.h \
	guest/processes/input.c \
	guest/processes/input.h \
	guest/processes/keeper.c \
	guest/processes/keeper.h \
	guest/processes/keeper_main.c \
	guest/processes/keeper_main.h \
	guest/processes/keeper_pool.c \
	guest/processes/keeper_pool.h \
	guest/processes/oom.c \
	guest/processes/oom.h \
	guest/processes/output.c \
	guest/processes/output.h \
	guest/processes/process.c \
	guest/processes/process.h \
	guest/processes/program.c \
	guest/processes/program.h \
	guest/processes/signaller.c \
	guest/processes/signaller.h \
	guest/processes/spool.c \
	guest/processes/spool.h \
	guest/processes/standstill.c \
	guest/processes/standstill.h \
	guest/processes/stdio.c \
	guest/processes/stdio.h \
	guest/processes/terminal.c \
	guest/processes/terminal.h \
	guest/processes/writers.c \
	guest/processes/writers.h
sandbar_guest_LDADD = libbase.a $(JANSSON_LIBS)

include guest/files/local.mk
include guest/network/local.mk
include guest/pod/local.mk
include guest/serial/local.mk
include guest/vm/local.mk
include guest/shell/local.mk

# Static, so that it needs nothing from a sandbox's image. The sanitizers cannot be.
if !SANITIZERS
sandbar_guest_LDFLAGS = $(AM_LDFLAGS) -static
endif
