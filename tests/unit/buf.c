#include "base/buf.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

Test(buf, is_a_queue_of_bytes)
{
	static uint8_t source[4 * MIB];
	struct random random = {1};
	random_fill(&random, source, sizeof source);
	auto_buf struct buf buf = {0};
	size_t front = 0;
	for (size_t back = 0; back + 4096 < sizeof source;) {
		size_t added = random_below(&random, 1 << random_below(&random, 13));
		if (random_below(&random, 2) == 0) {
			buf_append(&buf, source + back, added);
		} else {
			memcpy(buf_reserve(&buf, added), source + back, added);
			buf.length += added;
		}
		back += added;
		size_t consumed = random_below(&random, buf.length + 1);
		buf_consume(&buf, consumed);
		front += consumed;
		assert_bytes(&buf, source + front, back - front);
		require(buf.capacity < 64 * KIB, "memory follows the content, not the traffic");
	}
}

Test(buf, text_is_terminated_without_growing)
{
	auto_buf struct buf buf = {0};
	assert_text(buf_text(&buf), "");
	buf_printf(&buf, "%d-%0300d", 12, 3);
	buf_append_text(&buf, "end");
	buf_consume(&buf, 301);
	assert_text(buf_text(&buf), "03end");
	auto_buf struct buf taken = buf_take(&buf);
	require(taken.length == 5 && buf.length == 0 && buf.memory == NULL);
}

Test(buf, integers_are_big_endian_at_any_alignment)
{
	auto_buf struct buf buf = {0};
	buf_append_u8(&buf, 1);
	buf_append_u32(&buf, 0xf2030405);
	buf_append_u64(&buf, 0xf60708090a0b0c0d);
	assert_bytes(&buf, "\x01\xf2\x03\x04\x05\xf6\x07\x08\x09\x0a\x0b\x0c\x0d", 13);
	require(load_u32(buf.data + 1) == 0xf2030405);
	require(load_u64(buf.data + 5) == 0xf60708090a0b0c0d);
}
