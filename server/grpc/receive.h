/* Private to server/grpc: cutting a request's body into messages for its method. */
#pragma once

#include "server/grpc/rpc.h"

/* Events of the request, whose context is the rpc. */
void receive_bytes(void *context, const uint8_t *data, size_t length);
void receive_end(void *context);

void receive_release(struct rpc *rpc);
