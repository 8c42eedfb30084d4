check_PROGRAMS += tests/engine-tests

tests_engine_tests_CPPFLAGS = $(tests_cppflags)
tests_engine_tests_LDADD = $(tests_ldadd)
tests_engine_tests_SOURCES = \
	tests/bench/compare.c \
	tests/engines/measure.c \
	tests/engines/engine.c \
	tests/engines/engine.h \
	tests/e2e/secrets/host.c \
	tests/engines/secrets.c \
	tests/engines/suite.c \
	tests/engines/templates.c

include tests/engines/bubblewrap/local.mk
include tests/engines/docker/local.mk
include tests/engines/kubernetes/local.mk
include tests/engines/limits/local.mk
include tests/engines/oci/local.mk
include tests/engines/plugin/local.mk
include tests/engines/qemu/local.mk
include tests/engines/snapshots/local.mk
include tests/engines/ssh/local.mk
