tests_e2e_tests_SOURCES += \
	tests/e2e/secrets/host.c \
	tests/e2e/secrets/host.h \
	tests/e2e/secrets/replies.c \
	tests/e2e/secrets/requests.c \
	tests/e2e/secrets/storage.c \
	tests/e2e/secrets/tools.c

tests_unit_tests_SOURCES += \
	tests/unit/secrets.c \
	server/egress/intercept/frames.c \
	server/egress/intercept/redactor.c \
	sessions/secrets/scope.c

EXTRA_DIST += tests/e2e/secrets/client.py tests/e2e/secrets/host.py
