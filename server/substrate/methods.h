/* Substrate env's gRPC methods, as translations onto the operations. See docs/substrate.md. */
#pragma once

#include "schema/proto/ateenv/v1alpha/env.pb-c.h"
#include "schema/proto/ateenv/v1alpha/guest.pb-c.h"
#include "server/grpc/rpc.h"

rpc_fn env_create;
rpc_fn env_get;
rpc_fn env_list;
rpc_fn env_suspend;
rpc_fn env_delete;

rpc_fn env_start_process;
rpc_fn env_get_process;
rpc_fn env_stream_output;
rpc_fn env_write_input;
rpc_fn env_signal_process;
rpc_fn env_resize_process;

rpc_fn env_read_file;
rpc_fn env_write_file;
