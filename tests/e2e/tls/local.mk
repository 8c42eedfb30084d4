tests_e2e_tests_SOURCES += \
	tests/e2e/tls/certificates.c \
	tests/e2e/tls/certificates.h \
	tests/e2e/tls/cli.c \
	tests/e2e/tls/port.c
EXTRA_DIST += tests/e2e/tls/inside.py
