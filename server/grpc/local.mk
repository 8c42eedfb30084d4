sandbard_SOURCES += \
	schema/proto/descriptors.c \
	schema/proto/descriptors.h \
	server/grpc/grpc.h \
	server/grpc/health.c \
	server/grpc/message.c \
	server/grpc/message.h \
	server/grpc/methods.c \
	server/grpc/methods.h \
	server/grpc/receive.c \
	server/grpc/receive.h \
	server/grpc/reflection.c \
	server/grpc/rpc.c \
	server/grpc/rpc.h \
	server/grpc/status.c \
	server/grpc/status.h
sandbard_LDADD += libproto.a $(PROTOBUF_C_LIBS)
