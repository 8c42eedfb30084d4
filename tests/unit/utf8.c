#include "base/utf8.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

/* Bytes at the edges of the encoding's ranges, and those of an escaped name. */
static size_t awkward_bytes(struct random *random, uint8_t bytes[12])
{
	static const uint8_t edges[] = {'A',  'F',  '8',  '/',  0x7f, 0x80, 0x8f, 0x90,
					0x9f, 0xa0, 0xbd, 0xbf, 0xc0, 0xc1, 0xc2, 0xdf,
					0xe0, 0xed, 0xef, 0xf0, 0xf4, 0xf5, 0xff};
	size_t length = random_below(random, 1 + random_below(random, 13));
	for (size_t i = 0; i < length; i++)
		bytes[i] = edges[random_below(random, sizeof edges)];
	if (length >= 3 && random_below(random, 4) == 0)
		memcpy(bytes + random_below(random, length - 2), (uint8_t[]){0xef, 0xbf, 0xbd}, 3);
	return length;
}

static bool jansson_accepts(const void *bytes, size_t length)
{
	auto_json json_t *string = json_stringn(length > 0 ? bytes : "", length);
	return string != NULL;
}

Test(utf8, validity_agrees_with_jansson_and_repair_restores_it)
{
	struct random random = {1};
	for (int round = 0; round < 100000; round++) {
		uint8_t bytes[12];
		size_t length = awkward_bytes(&random, bytes);
		bool valid = jansson_accepts(bytes, length);
		require(utf8_is_valid(bytes, length) == valid, "round %d", round);
		auto_buf struct buf repaired = {0};
		utf8_append_valid(&repaired, bytes, length);
		require(jansson_accepts(repaired.data, repaired.length), "round %d", round);
		if (valid)
			assert_bytes(&repaired, bytes, length);
	}
}

Test(utf8, repair_replaces_only_the_bad_bytes)
{
	auto_buf struct buf repaired = {0};
	utf8_append_valid(&repaired, "x\xe2\x82y\xc3\xa9", 6);
	assert_text(buf_text(&repaired), "x\xef\xbf\xbd\xef\xbf\xbdy\xc3\xa9");
}

Test(utf8, any_cut_moves_to_the_nearest_boundaries)
{
	static const uint8_t sample[] = "x\xc3\xa9\xe2\x82\xac\xf0\x9f\x98\x80";
	static const size_t before[] = {0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10};
	static const size_t after[] = {0, 1, 3, 3, 6, 6, 6, 10, 10, 10, 10};
	for (size_t cut = 0; cut <= 10; cut++) {
		assert_number(cut - utf8_unfinished_tail(sample, cut), before[cut]);
		assert_number(cut + utf8_leftover_head(sample + cut, 10 - cut), after[cut]);
	}
}

Test(utf8, every_name_survives_as_text)
{
	struct random random = {2};
	for (int round = 0; round < 100000; round++) {
		uint8_t name[12];
		size_t length = awkward_bytes(&random, name);
		auto_buf struct buf escaped = {0};
		auto_buf struct buf restored = {0};
		utf8_escape_name(&escaped, name, length);
		require(jansson_accepts(escaped.data, escaped.length), "round %d", round);
		utf8_unescape_name(&restored, buf_text(&escaped));
		assert_bytes(&restored, name, length);
	}
}

Test(utf8, an_escape_cannot_hide_a_slash_or_a_nul)
{
	const char *written = "\xef\xbf\xbd"
			      "2F\xef\xbf\xbd"
			      "00\xef\xbf\xbd";
	auto_buf struct buf name = {0};
	utf8_unescape_name(&name, written);
	assert_bytes(&name, written, strlen(written));
}
