/* Encodings, escapes, times and JSON. */
#include "base/clock.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/url.h"
#include "base/utf8.h"
#include "tests/fuzz/fuzz.h"

static void read_encoded(struct pieces *pieces, struct buf *seen, const void *encoding)
{
	struct decoder decoder = {.encoding = *(const enum encoding *)encoding};
	for (struct input piece; pieces_next(pieces, &piece);)
		decode(&decoder, seen, piece.data, piece.length);
	decode_end(&decoder, seen);
}

static void check_utf8(struct input input)
{
	/* jansson's opinion is a second one. */
	auto_json json_t *string = json_stringn((const char *)input.data, input.length);
	bool is_valid = utf8_is_valid(input.data, input.length);
	CHECK(is_valid == (string != NULL));

	auto_buf struct buf repaired = {0};
	utf8_append_valid(&repaired, input.data, input.length);
	CHECK(inputs_equal(input, input_of(&repaired)) == is_valid);
	CHECK(append_utf8_or_latin1(&repaired, input.data, input.length) == !is_valid);
	CHECK(utf8_is_valid(repaired.data, repaired.length));

	size_t cut = input.length / 2;
	size_t tail = utf8_unfinished_tail(input.data, cut);
	size_t head = utf8_leftover_head(input.data + cut, input.length - cut);
	CHECK(tail <= MIN(cut, 3) && head <= MIN(input.length - cut, 3));
	if (is_valid)
		CHECK(utf8_is_valid(input.data, cut - tail) &&
		      utf8_is_valid(input.data, cut + head));
}

static void check_escapes(const char *text)
{
	auto_buf struct buf escaped = {0};
	auto_buf struct buf name = {0};
	utf8_escape_name(&escaped, text, strlen(text));
	CHECK(utf8_is_valid(escaped.data, escaped.length));
	utf8_unescape_name(&name, buf_text(&escaped));
	CHECK(strcmp(buf_text(&name), text) == 0);
	utf8_unescape_name(&name, text);

	auto_buf struct buf encoded = {0};
	auto_buf struct buf decoded = {0};
	url_encode(&encoded, text);
	CHECK(strpbrk(buf_text(&encoded), "/?#&=+ \r\n") == NULL);
	CHECK(url_decode(&decoded, buf_text(&encoded), encoded.length, true) == 0);
	CHECK(strcmp(buf_text(&decoded), text) == 0);
}

static void run_encodings(struct input input)
{
	auto_free char *text = input_text(input);
	check_utf8(input);
	check_escapes(text);

	auto_buf struct buf decoded = {0};
	if (url_decode(&decoded, (const char *)input.data, input.length, false) == 0)
		CHECK(strlen(buf_text(&decoded)) == decoded.length);

	enum encoding encoding = encoding_detect(input.data, input.length);
	auto_buf struct buf converted = read_any_split(input, read_encoded, &encoding);
	if (encoding == ENCODING_UTF16_LE || encoding == ENCODING_UTF16_BE)
		CHECK(utf8_is_valid(converted.data, converted.length));
}

static void run_time(struct input input)
{
	auto_free char *text = input_text(input);
	char written[TIME_TEXT_SIZE];
	int64_t time;
	int64_t again;
	const int64_t year_10000 = INT64_C(253402300800000);
	if (clock_parse(text, &time) && time >= 0 && time < year_10000)
		CHECK(clock_parse(clock_format(time, written), &again) && again == time);
}

static struct json_shape shape_of(json_t *value)
{
	struct json_shape shape = {.values = 1};
	if (!json_is_object(value) && !json_is_array(value))
		return shape;
	auto_json json_t *members = json_is_array(value) ? json_incref(value) : json_array();
	const char *key;
	json_t *member;
	json_object_foreach (value, key, member)
		json_array_append(members, member);
	size_t index;
	json_array_foreach (members, index, member) {
		struct json_shape inner = shape_of(member);
		shape.depth = MAX(shape.depth, inner.depth);
		shape.values += inner.values;
	}
	return (struct json_shape){shape.depth + 1, shape.values + (index == 0)};
}

/* Our writer agrees with jansson's, and the quick measure with what is parsed. */
static void run_json(struct input input)
{
	struct error err;
	auto_json json_t *value = json_parse(input.data, input.length, 8, &err);
	if (value == NULL)
		return;
	struct json_shape measured = json_measure(input.data, input.length);
	struct json_shape shape = shape_of(value);
	CHECK(measured.depth == shape.depth && measured.values == shape.values && shape.depth <= 8);

	auto_buf struct buf ours = {0};
	auto_free char *theirs = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS);
	json_append_sorted(&ours, value);
	CHECK(strcmp(buf_text(&ours), theirs) == 0 && json_text_length(value) == ours.length);
}

static const struct input encoding_seeds[] = {
	SEED("\xef\xbb\xbfz%2F+\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80\xef\xbf\xbd"
	     "80\x80\xff"),
	SEED("\xff\xfez\0\x3d\xd8\0\xde\0\xdc\n"),
	SEED("\0a\0b\0c\0d"),
	{0},
};

static const struct input time_seeds[] = {
	SEED("2030-02-28T23:59:60.025+05:30"), SEED("1970-01-01"), {0}};

static const struct input json_seeds[] = {
	SEED("[\"\\\",[\"]"),
	SEED("{\"b\":[1,-2.5e3,true,null,{}],\"a\":\"[,\\\"\\\\\\u0000\\u001f\\n\xc3\xa9\"}"),
	{0},
};

FUZZ_TARGET(encodings, .run = run_encodings, .short_run = 3000, .seeds = encoding_seeds)
FUZZ_TARGET(time, .run = run_time, .short_run = 3000, .seeds = time_seeds)
FUZZ_TARGET(json, .run = run_json, .short_run = 3000, .seeds = json_seeds,
	    .words = "[[[[ ]]]] \\ud83d\\ude00")
