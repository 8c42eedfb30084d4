/* How a gRPC call ends. */
#pragma once

#include "server/http/request.h"

#define GRPC_CONTENT_TYPE "application/grpc"

enum grpc_status {
	GRPC_OK = 0,
	GRPC_INVALID_ARGUMENT = 3,
	GRPC_DEADLINE_EXCEEDED = 4,
	GRPC_NOT_FOUND = 5,
	GRPC_ALREADY_EXISTS = 6,
	GRPC_PERMISSION_DENIED = 7,
	GRPC_RESOURCE_EXHAUSTED = 8,
	GRPC_FAILED_PRECONDITION = 9,
	GRPC_OUT_OF_RANGE = 11,
	GRPC_UNIMPLEMENTED = 12,
	GRPC_INTERNAL = 13,
	GRPC_UNAVAILABLE = 14,
	GRPC_DATA_LOSS = 15,
	GRPC_UNAUTHENTICATED = 16,
};

enum grpc_status grpc_status_for(enum error_code code);
/* Sends the head of the reply. */
void grpc_begin(struct http_request *request);
/* Finishes a request whose reply has begun. */
void grpc_end(struct http_request *request, enum grpc_status status, const char *message);
