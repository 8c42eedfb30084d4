tests_libsupport_a_SOURCES += tests/support/sshd.c tests/support/sshd.h

tests_e2e_tests_SOURCES += \
	clients/cli/ssh/channel.c \
	clients/cli/ssh/mux.c \
	tests/e2e/laptop/mux.c \
	tests/e2e/laptop/remote.c \
	tests/e2e/laptop/remote.h \
	tests/e2e/laptop/setup.c \
	tests/e2e/laptop/sleep.c \
	tests/e2e/laptop/ssh.c

EXTRA_DIST += tests/portable tests/harnesses/.npmrc tests/harnesses/package.json
EXTRA_DIST += tests/harnesses/package-lock.json tests/harnesses/harnesses.mjs
EXTRA_DIST += tests/harnesses/model.mjs tests/harnesses/run.mjs tests/harnesses/session.mjs
