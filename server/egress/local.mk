sandbard_SOURCES += \
	server/egress/connection.c \
	server/egress/connection.h \
	server/egress/dial.c \
	server/egress/dial.h \
	server/egress/gateway.c \
	server/egress/gateway.h \
	server/egress/proxy_request.c \
	server/egress/proxy_request.h \
	server/egress/upstream.c \
	server/egress/upstream.h
