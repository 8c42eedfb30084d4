/* Private to server/grpc: the table of methods. */
#pragma once

#include "server/grpc/grpc.h"
#include "server/grpc/rpc.h"

enum rpc_method_flag {
	METHOD_TAKES_STREAM = 1 << 0,
	METHOD_IS_PUBLIC = 1 << 1,
};

struct rpc_method {
	const ProtobufCServiceDescriptor *service;
	const char *name;
	const char *operation;
	unsigned flags;
	rpc_fn *run;
};

/* A service's methods are next to each other. It ends with an entry whose service is NULL. */
extern const struct rpc_method rpc_methods[];

const ProtobufCMessageDescriptor *method_request_type(const struct rpc_method *method);
bool method_takes_stream(const struct rpc_method *method);

rpc_fn health_check;
rpc_fn health_watch;
rpc_fn reflect;
