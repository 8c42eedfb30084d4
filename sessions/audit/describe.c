/* What the trail keeps of a request and of its result. */
#include "base/net/base64.h"
#include "base/utf8.h"
#include "sessions/audit/recording.h"

#include <string.h>
#include <sys/param.h>

/* Well within what a client's parser takes. */
#define DEPTH_MAX 16

static bool is_among(const char *name, const char *const *names)
{
	for (; *names != NULL; names++)
		if (strcmp(name, *names) == 0)
			return true;
	return false;
}

static json_t *names_of(const json_t *object)
{
	json_t *names = json_array();
	const char *name;
	json_t *value;
	json_object_foreach ((json_t *)object, name, value)
		json_array_append_new(names, json_string(name));
	return names;
}

static json_t *redact(json_t *value, int depth)
{
	static const char *const withheld[] = {"value",      "password",   "passphrase", "input",
					       "old_string", "new_string", NULL};
	if (!json_is_object(value) && !json_is_array(value))
		return json_incref(value);
	if (depth > DEPTH_MAX)
		return json_null();
	json_t *copy = json_is_object(value) ? json_object() : json_array();
	size_t index;
	const char *name;
	json_t *member;
	json_array_foreach (value, index, member)
		json_array_append_new(copy, redact(member, depth + 1));
	json_object_foreach (value, name, member)
		json_object_set_new(copy, name,
				    is_among(name, withheld) ? json_null()
				    : strcmp(name, "env") == 0 && json_is_object(member)
					    ? names_of(member)
					    : redact(member, depth + 1));
	return copy;
}

static json_t *abridge(const struct buf *text, size_t bytes_max)
{
	char hash[CHAIN_HASH_SIZE];
	chain_sha256(hash, "", text->data, text->length);
	size_t kept = MIN(bytes_max, 4 * KIB);
	return json_pack("{s:o, s:I, s:s}", "starts",
			 json_from_bytes(text->data, kept - utf8_unfinished_tail(text->data, kept)),
			 "bytes", (json_int_t)text->length, "sha256", hash);
}

json_t *describe_arguments(const json_t *args, size_t bytes_max)
{
	json_t *described = redact((json_t *)args, 0);
	json_object_del(described, "sandbox");
	json_object_del(described, "wait_ms");
	for (void *each = json_object_iter(described); each != NULL;
	     each = json_object_iter_next(described, each)) {
		const json_t *member = json_object_iter_value(each);
		auto_buf struct buf text = {0};
		if (json_is_string(member))
			buf_append(&text, json_string_value(member), json_string_length(member));
		else
			json_append(&text, member);
		if (text.length > bytes_max)
			json_object_iter_set_new(described, each, abridge(&text, bytes_max));
	}
	return described;
}

json_t *describe_result(const json_t *result)
{
	static const char *const kept[] = {"id",     "uid",    "name",      "state", "backend",
					   "tenant", "role",   "etag",      "size",  "deleted",
					   "offset", "length", "signalled", NULL};
	auto_json json_t *chosen = json_object();
	for (const char *const *name = kept; *name != NULL; name++)
		if (json_object_get(result, *name) != NULL)
			json_object_set(chosen, *name, json_object_get(result, *name));
	return describe_arguments(chosen, 4 * KIB);
}

void describe_bytes(json_t *payload, const char *name, const uint8_t *bytes, size_t length)
{
	if (utf8_is_valid(bytes, length)) {
		json_object_set_new(payload, name,
				    json_stringn_nocheck((const char *)bytes, length));
		return;
	}
	auto_free char *member = mem_printf("%s_base64", name);
	auto_buf struct buf encoded = {0};
	base64_append(&encoded, bytes, length);
	json_object_set_new(payload, member, json_string_nocheck(buf_text(&encoded)));
}
