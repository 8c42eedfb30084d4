check_LIBRARIES += tests/libtorture.a
check_PROGRAMS += tests/torture-tests

tests_libtorture_a_CPPFLAGS = $(tests_cppflags)
tests_libtorture_a_SOURCES = \
	tests/torture/arena.c \
	tests/torture/arena.h \
	tests/torture/attachment.c \
	tests/torture/chance.h \
	tests/torture/changes.c \
	tests/torture/client.c \
	tests/torture/client.h \
	tests/torture/crowd.c \
	tests/torture/crowd.h \
	tests/torture/http2.c \
	tests/torture/http2.h \
	tests/torture/job.c \
	tests/torture/plan.c \
	tests/torture/plan.h \
	tests/torture/reader.c \
	tests/torture/reader.h \
	tests/torture/record.c \
	tests/torture/record.h \
	tests/torture/relay.c \
	tests/torture/relay.h \
	tests/torture/soak.c \
	tests/torture/torture.c \
	tests/torture/torture.h \
	tests/torture/transcript.c \
	tests/torture/transcript.h \
	tests/torture/verdict.c \
	tests/torture/verdict.h \
	tests/torture/worker.h

tests_e2e_tests_SOURCES += tests/torture/short.c

tests_torture_tests_CPPFLAGS = $(tests_cppflags)
tests_torture_tests_LDADD = tests/libtorture.a $(tests_ldadd)
tests_torture_tests_SOURCES = tests/torture/long.c
