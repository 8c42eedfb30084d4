/* protobuf-c cuts a string at a NUL, does not check UTF-8, and allocates many times the size of a
 * message that has many tiny fields. So a message is looked over before it is unpacked. */
#include "server/grpc/message.h"

#include "base/utf8.h"

#include <string.h>

#define FIELDS_MAX 100000

struct bytes {
	const uint8_t *data;
	size_t length;
};

static bool take_varint(struct bytes *rest, uint64_t *value)
{
	*value = 0;
	for (unsigned shift = 0; shift < 64 && rest->length > 0; shift += 7) {
		uint8_t byte = *rest->data++;
		rest->length--;
		*value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

/* `content` is empty for a varint. */
static bool take_field(struct bytes *rest, unsigned *number, struct bytes *content)
{
	uint64_t tag;
	uint64_t length = 0;
	if (!take_varint(rest, &tag) || tag > UINT32_MAX)
		return false;
	*number = (unsigned)(tag >> 3);
	*content = (struct bytes){.data = rest->data};
	switch (tag & 7) {
	case PROTOBUF_C_WIRE_TYPE_VARINT:
		return take_varint(rest, &length);
	case PROTOBUF_C_WIRE_TYPE_64BIT:
		length = 8;
		break;
	case PROTOBUF_C_WIRE_TYPE_32BIT:
		length = 4;
		break;
	case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
		if (!take_varint(rest, &length))
			return false;
		break;
	default:
		return false;
	}
	if (length > rest->length)
		return false;
	*content = (struct bytes){rest->data, length};
	*rest = (struct bytes){rest->data + length, rest->length - length};
	return true;
}

static int malformed(const ProtobufCMessageDescriptor *type, struct error *err)
{
	return fail(err, E_INTERNAL, "the message is not a valid %s", type->name);
}

/* No type contains itself, which bounds the depth. */
static int check_fields(const ProtobufCMessageDescriptor *type, struct bytes rest, size_t *count,
			struct error *err)
{
	while (rest.length > 0) {
		unsigned number;
		struct bytes content;
		if (!take_field(&rest, &number, &content))
			return malformed(type, err);
		const ProtobufCFieldDescriptor *field =
			protobuf_c_message_descriptor_get_field(type, number);
		bool is_packed = field != NULL && field->label == PROTOBUF_C_LABEL_REPEATED &&
				 field->type == PROTOBUF_C_TYPE_ENUM;
		*count += 1 + (is_packed ? content.length : 0);
		if (*count > FIELDS_MAX)
			return fail(err, E_TOO_LARGE, "the message has over %d values", FIELDS_MAX);
		if (field == NULL)
			continue;
		if (field->type == PROTOBUF_C_TYPE_STRING &&
		    (memchr(content.data, '\0', content.length) != NULL ||
		     !utf8_is_valid(content.data, content.length)))
			return fail(err, E_INVALID, "%s.%s must be UTF-8, with no NUL",
				    type->short_name, field->name);
		if (field->type == PROTOBUF_C_TYPE_MESSAGE &&
		    check_fields(field->descriptor, content, count, err) < 0)
			return -1;
	}
	return 0;
}

ProtobufCMessage *message_unpack(const ProtobufCMessageDescriptor *type, const uint8_t *data,
				 size_t length, struct error *err)
{
	size_t count = 0;
	if (check_fields(type, (struct bytes){data, length}, &count, err) < 0)
		return NULL;
	ProtobufCMessage *message = protobuf_c_message_unpack(type, NULL, length, data);
	if (message == NULL)
		malformed(type, err);
	return message;
}
