tests_e2e_tests_SOURCES += \
	sessions/metrics/family.c \
	tests/e2e/metrics/metrics.c
EXTRA_DIST += tests/e2e/metrics/parse.py
