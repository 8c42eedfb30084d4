noinst_LIBRARIES += libhttp.a

libhttp_a_SOURCES = \
	server/http/certificate.c \
	server/http/certificate.h \
	server/http/connection.c \
	server/http/connection.h \
	server/http/http1.c \
	server/http/http2.c \
	server/http/large_replies.c \
	server/http/listener.c \
	server/http/reply.c \
	server/http/request.c \
	server/http/request.h \
	server/http/request_state.h \
	server/http/server.h \
	server/http/tcp_listen.c \
	server/http/tls_bridge.c \
	server/http/tls_bridge.h \
	server/http/tls_handshake.c \
	server/http/websocket.c \
	server/http/websocket.h \
	server/http/websocket_handshake.c \
	server/http/websocket_library.c \
	server/http/websocket_library.h
