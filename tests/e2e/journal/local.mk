tests_e2e_tests_SOURCES += \
	tests/e2e/journal/model.c \
	tests/e2e/journal/model.h \
	tests/e2e/journal/puppet.c \
	tests/e2e/journal/puppet.h \
	tests/e2e/journal/reads.c \
	tests/e2e/journal/reads.h \
	tests/e2e/journal/steps.c \
	tests/e2e/journal/trims.c \
	tests/e2e/journal/trims.h
