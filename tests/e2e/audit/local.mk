tests_e2e_tests_SOURCES += \
	sessions/store/db.c \
	sessions/store/scrub.c \
	sessions/store/scrub_page.c \
	tests/e2e/audit/egress.c \
	tests/e2e/audit/events.c \
	tests/e2e/audit/purge.c \
	tests/e2e/audit/scrub.c \
	tests/e2e/audit/tenants.c \
	tests/e2e/audit/trail.c \
	tests/e2e/audit/trail.h \
	tests/e2e/audit/verify.c

EXTRA_DIST += tests/e2e/audit/verify.py
