/* Base64, as in E2B's input and MCP's headers. Text that is taken is the encoding of its bytes. */
#include "base/net/base64.h"
#include "tests/fuzz/fuzz.h"

static void run(struct input input)
{
	auto_buf struct buf text = {0};
	auto_buf struct buf bytes = {0};
	base64_append(&text, input.data, input.length);
	CHECK(base64_decode(&bytes, buf_text(&text), text.length) &&
	      inputs_equal(input_of(&bytes), input));

	bytes.length = text.length = 0;
	if (!base64_decode(&bytes, (const char *)input.data, input.length))
		return;
	base64_append(&text, bytes.data, bytes.length);
	auto_buf struct buf given = {0};
	for (size_t i = 0; i < input.length; i++)
		if (input.data[i] != '\r' && input.data[i] != '\n')
			buf_append_u8(&given, input.data[i]);
	CHECK(given.length == text.length);
	/* The digit before the padding has bits to spare. */
	for (size_t i = 0; i < text.length; i++)
		CHECK(given.data[i] == text.data[i] ||
		      (text.data[i] != '=' && buf_text(&text)[i + 1] == '='));
}

static const struct input seeds[] = {
	SEED("YWJj+/8="), SEED("YQ==\n"), SEED("YQ==YQ=="), SEED("Y==="), {0}};

FUZZ_TARGET(base64, .run = run, .short_run = 1000, .seeds = seeds, .words = "= ==")
