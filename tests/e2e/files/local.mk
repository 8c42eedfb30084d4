tests_e2e_tests_SOURCES += \
	tests/e2e/files/guest.c \
	tests/e2e/files/transfer.c
