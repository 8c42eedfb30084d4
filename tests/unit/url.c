#include "base/url.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

Test(url, any_text_survives_and_holds_no_delimiter)
{
	struct random random = {1};
	for (int round = 0; round < 10000; round++) {
		char original[24] = "";
		random_fill(&random, original, random_below(&random, sizeof original));
		auto_buf struct buf encoded = {0};
		auto_buf struct buf decoded = {0};
		url_encode(&encoded, original);
		assert_number(strcspn(buf_text(&encoded), "/?#&=+; \r\n"), encoded.length);
		require(url_decode(&decoded, buf_text(&encoded), encoded.length, round % 2) == 0);
		assert_text(buf_text(&decoded), original);
	}
}

Test(url, plus_is_a_space_only_in_a_query)
{
	auto_buf struct buf decoded = {0};
	url_decode(&decoded, "a+%2b", 5, true);
	url_decode(&decoded, "a+%2B", 5, false);
	assert_text(buf_text(&decoded), "a +a++");
}

Test(url, broken_escapes_and_nuls_are_refused)
{
	static const char *const broken[] = {"%", "a%4", "%g0", "%0g", "%00", "%-1"};
	auto_buf struct buf decoded = {0};
	for (size_t i = 0; i < COUNT(broken); i++)
		require(url_decode(&decoded, broken[i], strlen(broken[i]), true) < 0, "%s",
			broken[i]);
	require(url_decode(&decoded, "%41", 2, true) < 0, "it read past the length");
}
