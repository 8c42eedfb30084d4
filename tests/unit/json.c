#include "base/json.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

/* Exactly `depth` deep, with strings full of what could confuse a count of brackets. */
static json_t *nested(struct random *random, size_t depth)
{
	char noise[6];
	for (size_t i = 0; i < sizeof noise; i++)
		noise[i] = "[]{}\"\\\n"[random_below(random, 8)];
	json_t *string = json_stringn(noise, sizeof noise);
	if (depth == 0)
		return string;
	json_t *inner = nested(random, depth - 1);
	return random_below(random, 2) == 0 ? json_pack("[o, o]", string, inner)
					    : json_pack("{s:o, s:o}", "\\", string, "[", inner);
}

Test(json, the_depth_limit_is_exact)
{
	struct random random = {1};
	for (int round = 0; round < 2000; round++) {
		size_t depth = 1 + random_below(&random, 10);
		auto_json json_t *value = nested(&random, depth);
		auto_buf struct buf written = {0};
		json_append(&written, value);
		require(strchr(buf_text(&written), '\n') == NULL);
		struct error err;
		auto_json json_t *parsed = json_parse(written.data, written.length, depth, &err);
		require(json_equal(parsed, value), "%s", buf_text(&written));
		require(json_parse(written.data, written.length, depth - 1, &err) == NULL);
	}
}

Test(json, only_one_unambiguous_object_or_array_parses)
{
	static const char *const refused[] = {
		"", "1", "{", "{} {}", "{\"a\": 1, \"a\": 2}", "[\"\xff\"]", "]]]["};
	for (size_t i = 0; i < COUNT(refused); i++) {
		struct error err = {0};
		require(json_parse(refused[i], strlen(refused[i]), 64, &err) == NULL, "%s",
			refused[i]);
		assert_number(err.code, E_INVALID);
	}
}

Test(json, getters_fall_back_for_another_type)
{
	auto_json json_t *object = json_pack("{s:s, s:i}", "text", "5", "number", 1);
	assert_number(json_get_int(object, "number", 9), 1);
	assert_number(json_get_int(object, "text", 9), 9);
	assert_text(json_get_text(object, "number", "none"), "none");
	assert_text(json_get_text(NULL, "text", "none"), "none");
	require(!json_get_bool(object, "number"));
}

Test(json, every_error_survives_the_trip)
{
	for (enum error_code code = E_INVALID; code <= E_NO_SPACE; code++) {
		struct error sent;
		struct error received;
		fail_at(&sent, code, 0, "bad \xff byte");
		auto_json json_t *object = json_from_error(&sent);
		json_to_error(object, &received);
		require(received.code == code && received.has_offset && received.offset == 0);
		assert_text(received.message, "bad \xef\xbf\xbd byte");
	}
}

Test(json, is_written_as_jansson_writes_it)
{
	char ascii[128];
	for (size_t i = 0; i < sizeof ascii; i++)
		ascii[i] = (char)i;
	auto_json json_t *value =
		json_pack("{s:s#, s:[i, f, b, n, {}, []], s:{s:s, s:s}}", "z", ascii,
			  (int)sizeof ascii, "a\n", -1, 0.5, true, "m", "\xc3\xa9",
			  text_repeat("\xe2\x82\xac\x01", 5000), "", "");
	auto_buf struct buf written = {0};
	json_append(&written, value);
	auto_free char *expected = json_dumps(value, JSON_COMPACT);
	assert_text(buf_text(&written), expected);
	assert_number(json_text_length(value), strlen(expected));

	buf_free(&written);
	json_append_sorted(&written, value);
	auto_free char *sorted = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
	assert_text(buf_text(&written), sorted);
}

Test(json, values_are_counted_outside_strings_only)
{
	const char *sample = "{\"a,[\": [1, \"\\\",{\", {\"b\": null}]}";
	struct json_shape shape = json_measure(sample, strlen(sample));
	assert_number(shape.values, 6);
	assert_number(shape.depth, 3);
}
