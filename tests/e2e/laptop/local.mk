tests_libsupport_a_SOURCES += tests/support/sshd.c tests/support/sshd.h

tests_e2e_tests_SOURCES += \
	tests/e2e/laptop/ssh.c
