#pragma once

#include "base/error.h"

#include <protobuf-c/protobuf-c.h>

/* protobuf_c_message_unpack, for bytes that are not trusted. */
ProtobufCMessage *message_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *data,
				 size_t length, struct error *err);
