#include "base/utf8.h"
#include "mcp/text/clean.h"
#include "mcp/text/keys.h"
#include "mcp/text/page.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

#include <sys/param.h>

#define ROUNDS 2000

static struct buf cleaned(const void *raw, size_t length)
{
	struct buf out = {0};
	clean_append(&out, raw, length);
	return out;
}

static size_t count_lines(const struct buf *content)
{
	size_t lines = 0;
	for (size_t i = 0; i < content->length; i++)
		lines += content->data[i] == '\n' || i + 1 == content->length;
	return lines;
}

/* Valid UTF-8 that is rich in what a terminal program writes. */
static struct buf random_output(struct random *random)
{
	static const char *const parts[] = {
		"a",  "word ", "é",  "€",    "😀",        "\n",      "\r\n",       "\r",
		"\b", "\t",    "\1", "\x1b", "\x1b[31m", "\x1b[2K", "\x1b]0;t\a", "\x1b["};
	struct buf output = {0};
	size_t variety = 1 + random_below(random, COUNT(parts));
	for (size_t count = random_below(random, 200); count > 0; count--)
		buf_append_text(&output, parts[random_below(random, variety)]);
	return output;
}

Test(mcp_text, cleans_what_terminal_programs_write)
{
	const char *cases[][2] = {
		{"a\n\n\tb", "a\n\n\tb"},
		{"a\r\nb\r\r\n", "a\nb\n"},
		{"\x1b[1;31mred\x1b(B\x1b[m\x1b[K", "red"},
		{"kept\n 10%\r 55%\r100%\r", "kept\n100%"},
		{"one\x1b[2K\x1b[1Gtwo\n", "two\n"},
		{"\x1b]8;;http://x\x1b\\link\x1b]8;;\a", "link"},
		{"\x1b]never ended\nnext", "never ended\nnext"},
		{"x\n\b\bé\b|\b/\a", "x\n/"},
		{"\x01\x7f\xff", "\u2401\u2421\uFFFD"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		auto_buf struct buf out = cleaned(cases[i][0], strlen(cases[i][0]));
		assert_text(buf_text(&out), cases[i][1]);
	}
}

Test(mcp_text, any_bytes_become_plain_text)
{
	struct random random = {1};
	for (int round = 0; round < ROUNDS; round++) {
		auto_buf struct buf raw = random_output(&random);
		for (size_t i = 0; i < raw.length / 8; i++)
			raw.data[random_below(&random, raw.length)] = (uint8_t)random_next(&random);
		auto_buf struct buf once = cleaned(raw.data, raw.length);
		require(utf8_is_valid(once.data, once.length), "round %d", round);
		for (size_t i = 0; i < once.length; i++)
			require(once.data[i] >= ' ' || once.data[i] == '\n' ||
				once.data[i] == '\t');
		auto_buf struct buf twice = cleaned(once.data, once.length);
		assert_bytes(&twice, once.data, once.length);
	}
}

static void assert_fits(const uint8_t *part, size_t length, struct budget budget)
{
	auto_buf struct buf shown = cleaned(part, length);
	require(utf8_is_valid(part, length));
	require(shown.length <= budget.bytes && count_lines(&shown) <= budget.lines);
}

Test(mcp_text, cuts_keep_to_the_budget_and_to_whole_characters)
{
	struct random random = {2};
	for (int round = 0; round < ROUNDS; round++) {
		auto_buf struct buf raw = random_output(&random);
		struct budget budget = {64 + random_below(&random, 300),
					1 + random_below(&random, 20)};
		if (raw.length == 0)
			continue;
		size_t head = clean_fit_head(raw.data, raw.length, budget);
		size_t tail = clean_fit_tail(raw.data, raw.length, budget);
		require(head > 0 && tail > 0, "round %d", round);
		assert_fits(raw.data, head, budget);
		assert_fits(raw.data + raw.length - tail, tail, budget);
	}
}

static void append_unit(struct buf *out, uint32_t unit, enum encoding encoding)
{
	buf_append_u8(out, (uint8_t)(encoding == ENCODING_UTF16_LE ? unit : unit >> 8));
	buf_append_u8(out, (uint8_t)(encoding == ENCODING_UTF16_LE ? unit >> 8 : unit));
}

Test(mcp_text, a_page_is_the_same_in_any_encoding_and_any_pieces)
{
	static const struct {
		const char *utf8;
		uint16_t units[2];
	} characters[] = {{"a", {'a'}},   {"é", {0xe9}},          {"Ċ", {0x10a}},
			  {"\n", {'\n'}}, {"\r\n", {'\r', '\n'}}, {"😀", {0xd83d, 0xde00}}};
	struct random random = {3};
	for (int round = 0; round < ROUNDS; round++) {
		enum encoding encoding = round % 2 == 0 ? ENCODING_UTF16_LE : ENCODING_UTF16_BE;
		auto_buf struct buf utf8 = {0};
		auto_buf struct buf utf16 = {0};
		append_unit(&utf16, 0xfeff, encoding);
		for (size_t count = 1 + random_below(&random, 80); count > 0; count--) {
			size_t pick = random_below(&random, COUNT(characters));
			buf_append_text(&utf8, characters[pick].utf8);
			for (size_t i = 0; i < 2 && characters[pick].units[i] != 0; i++)
				append_unit(&utf16, characters[pick].units[i], encoding);
		}
		struct page whole = {.first = 1 + random_below(&random, 5),
				     .limit = 1 + random_below(&random, 30)};
		struct page pieces = whole;
		pieces.decoder.encoding = encoding_detect(utf16.data, utf16.length);
		page_add(&whole, utf8.data, utf8.length);
		while (utf16.length > 0) {
			size_t size = 1 + random_below(&random, MIN(utf16.length, 7));
			page_add(&pieces, utf16.data, size);
			buf_consume(&utf16, size);
		}
		page_end(&whole);
		page_end(&pieces);
		assert_text(buf_text(&pieces.text), buf_text(&whole.text));
		assert_number(pieces.lines_seen, count_lines(&utf8));
		assert_number(pieces.has_more, pieces.lines_seen >= pieces.first + pieces.limit);
		page_free(&whole);
		page_free(&pieces);
	}
}

Test(mcp_text, names_keys)
{
	const struct {
		const char *names, *bytes;
	} cases[] = {
		{"", ""},
		{" Escape : w  q ENTER ", "\x1b:wq\r"},
		{"Ctrl-C ctrl+d C-[ C - é", "\x03\x04\x1b"
					    "C-é"},
		{"ArrowUp shift+tab Alt-b M-Ctrl-a F5", "\x1b[A\x1b[Z\x1b"
							"b\x1b\x01\x1b[15~"},
		{"Ctrl-", NULL},
		{"Ctrl-@", NULL},
		{"Ctrl-Up", NULL},
		{"wq", NULL},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		auto_buf struct buf bytes = {0};
		struct error err;
		int status = keys_append(&bytes, cases[i].names, KEYBOARD_TERMINAL, &err);
		assert_number(status, cases[i].bytes == NULL ? -1 : 0);
		assert_text(buf_text(&bytes), cases[i].bytes ?: "");
	}
}
