tests_e2e_tests_SOURCES += \
	tests/e2e/http/access.c \
	tests/e2e/http/http1.c \
	tests/e2e/http/http2.c \
	tests/e2e/http/limits.c \
	tests/e2e/http/websocket.c \
	tests/e2e/http/wire.c \
	tests/e2e/http/wire.h
