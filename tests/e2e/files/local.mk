tests_e2e_tests_SOURCES += \
	tests/e2e/files/basics.c \
	tests/e2e/files/copy.c \
	tests/e2e/files/edit.c \
	tests/e2e/files/guest.c \
	tests/e2e/files/helpers.h \
	tests/e2e/files/reader.c \
	tests/e2e/files/search.c \
	tests/e2e/files/tar.c \
	tests/e2e/files/transfer.c
