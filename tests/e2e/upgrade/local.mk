tests_e2e_tests_SOURCES += \
	tests/e2e/upgrade/database.c \
	tests/e2e/upgrade/link.c \
	tests/e2e/upgrade/old_guest.c \
	tests/e2e/upgrade/old_guest.h \
	tests/e2e/upgrade/release.c \
	tests/e2e/upgrade/release.h \
	tests/e2e/upgrade/tape.c \
	tests/e2e/upgrade/tape.h

EXTRA_DIST += \
	tests/e2e/upgrade/conversation.py \
	tests/e2e/upgrade/history.py \
	tests/e2e/upgrade/record.py \
	tests/e2e/upgrade/releases \
	tests/e2e/upgrade/tape.py
