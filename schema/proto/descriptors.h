/* The .proto files that are served, as the FileDescriptorSet that protoc makes of them. */
#pragma once

#include <stdint.h>

extern const uint8_t proto_descriptors[];
extern const uint32_t proto_descriptors_size;
