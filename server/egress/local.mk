sandbard_SOURCES += \
	server/egress/connection.c \
	server/egress/connection.h \
	server/egress/dial.c \
	server/egress/dial.h \
	server/egress/gateway.c \
	server/egress/gateway.h \
	server/egress/intercept/frames.c \
	server/egress/intercept/frames.h \
	server/egress/intercept/interception.c \
	server/egress/intercept/interception.h \
	server/egress/intercept/range.c \
	server/egress/intercept/range.h \
	server/egress/intercept/redactor.c \
	server/egress/intercept/redactor.h \
	server/egress/intercept/reply.c \
	server/egress/intercept/request.c \
	server/egress/intercept/round_trip.h \
	server/egress/proxy_request.c \
	server/egress/proxy_request.h \
	server/egress/relay.c \
	server/egress/relay.h \
	server/egress/upstream.c \
	server/egress/upstream.h
