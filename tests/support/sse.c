#include "tests/support/sse.h"

#include <openssl/evp.h>

static void append_base64(struct buf *output, const char *encoded)
{
	size_t length = strlen(encoded);
	int decoded =
		EVP_DecodeBlock(buf_reserve(output, length), (const uint8_t *)encoded, (int)length);
	require(decoded >= 0, "not base64: %.200s", encoded);
	output->length += (size_t)decoded - (length - strcspn(encoded, "="));
}

static void add_field(json_t *event, const char *line)
{
	size_t name_length = strcspn(line, ":");
	const char *name = text("%.*s", (int)name_length, line);
	const char *value = line + name_length + strspn(line + name_length, ": ");
	if (strcmp(name, "event") == 0)
		json_object_set_new(event, name, json_string(value));
	else if (name_length > 0)
		json_object_set_new(event, name, json_loads(value, JSON_DECODE_ANY, NULL));
}

struct reply *sse_parse(const struct reply *reply, struct buf *output)
{
	assert_contains(reply_header(reply, "Content-Type"), "text/event-stream");
	struct reply *events = scratch_alloc(sizeof *events);
	events->text = reply->text;
	events->json = pack("[]");
	json_t *event = pack("{}");
	for (const char *line = reply->text, *end; (end = strchr(line, '\n')); line = end + 1) {
		if (end > line) {
			add_field(event, text("%.*s", (int)(end - line), line));
		} else if (json_object_get(event, "event") != NULL) {
			if (output != NULL &&
			    strcmp(json_get_text(event, "event", ""), "output") == 0)
				append_base64(output, json_get_text(json_object_get(event, "data"),
								    "data", "?"));
			json_array_append(events->json, event);
			event = pack("{}");
		}
	}
	return events;
}

const char *sse_types(const struct reply *events)
{
	const char *all = "";
	const char *last = "";
	for (size_t i = 0; i < json_array_size(events->json); i++) {
		const char *type = json_get_text(json_array_get(events->json, i), "event", "");
		if (strcmp(type, last) != 0)
			all = text("%s%s%s", all, i > 0 ? " " : "", type);
		last = type;
	}
	return all;
}
