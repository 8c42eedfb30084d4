tests_e2e_tests_SOURCES += \
	tests/e2e/network/egress.c \
	tests/e2e/network/origin.c \
	tests/e2e/network/origin.h \
	tests/e2e/network/ports.c \
	tests/e2e/network/tools.c

tests_unit_tests_SOURCES += tests/unit/rules.c sessions/network/address.c sessions/network/rules.c

EXTRA_DIST += tests/e2e/network/origin.py
