tests_e2e_tests_SOURCES += \
	tests/e2e/faults/clock.c \
	tests/e2e/faults/descriptors.c \
	tests/e2e/faults/disk.c \
	tests/e2e/faults/disk.h \
	tests/e2e/faults/disk_trace.h \
	tests/e2e/faults/failing_disk.c \
	tests/e2e/faults/faults.c \
	tests/e2e/faults/faults.h \
	tests/e2e/faults/full_disk.c \
	tests/e2e/faults/power_loss.c \
	tests/e2e/faults/syncs.c

# A library to preload, built as a program for want of libtool.
check_PROGRAMS += tests/disk-vfs.so
EXTRA_tests_e2e_tests_DEPENDENCIES = tests/disk-vfs.so
tests_disk_vfs_so_SOURCES = tests/e2e/faults/disk_vfs.c
tests_disk_vfs_so_CFLAGS = -Wall -Wextra -Wno-unused-parameter -fPIC $(SQLITE_CFLAGS)
tests_disk_vfs_so_LDFLAGS = -shared
tests_disk_vfs_so_LDADD = $(SQLITE_LIBS)
