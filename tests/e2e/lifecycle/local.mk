tests_e2e_tests_SOURCES += \
	tests/e2e/lifecycle/backup.c \
	tests/e2e/lifecycle/crashes.c \
	tests/e2e/lifecycle/expiry.c \
	tests/e2e/lifecycle/snapshots.c \
	tests/e2e/lifecycle/suspend.c \
	tests/e2e/lifecycle/templates.c

check_PROGRAMS += tests/crash-point.so
EXTRA_tests_e2e_tests_DEPENDENCIES += tests/crash-point.so
tests_crash_point_so_SOURCES = tests/e2e/lifecycle/crash_point.c
tests_crash_point_so_CFLAGS = -Wall -Wextra -fPIC
tests_crash_point_so_LDFLAGS = -shared
