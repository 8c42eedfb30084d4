#include "server/e2b/query.h"

#include "base/url.h"
#include "base/utf8.h"

#include <string.h>

json_t *e2b_name_to_json(const void *bytes, size_t length)
{
	auto_buf struct buf text = {0};
	if (utf8_is_valid(bytes, length))
		buf_append(&text, bytes, length);
	else
		utf8_escape_name(&text, bytes, length);
	return json_stringn(buf_text(&text), text.length);
}

static int add_pair(json_t *pairs, char *value)
{
	const char *encoded_name = strsep(&value, "=");
	auto_buf struct buf name = {0};
	auto_buf struct buf text = {0};
	if (url_decode(&name, encoded_name, strlen(encoded_name), true) < 0)
		return -1;
	const char *earlier = json_get_text(pairs, buf_text(&name), NULL);
	if (earlier != NULL)
		buf_printf(&text, "%s,", earlier);
	if (value != NULL && url_decode(&text, value, strlen(value), true) < 0)
		return -1;
	return json_object_set_new(pairs, buf_text(&name),
				   e2b_name_to_json(buf_text(&text), text.length));
}

json_t *e2b_parse_query(const char *query, struct error *err)
{
	enum {
		PAIRS_MAX = 128
	};
	auto_json json_t *pairs = json_object();
	auto_free char *copy = mem_strdup(query);
	size_t count = 0;
	for (char *rest = copy, *pair; (pair = strsep(&rest, "&")) != NULL;) {
		if (++count > PAIRS_MAX || (pair[0] != '\0' && add_pair(pairs, pair) < 0)) {
			fail(err, E_INVALID,
			     "the query has a broken percent escape, a NUL or too many parts");
			return NULL;
		}
	}
	return json_incref(pairs);
}
