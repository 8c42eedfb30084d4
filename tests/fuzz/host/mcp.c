/* The text that MCP's tools show and take, and the lines and events that the CLI relays. */
#include "base/utf8.h"
#include "clients/cli/mcp/events.h"
#include "clients/cli/mcp/lines.h"
#include "mcp/text/clean.h"
#include "mcp/text/keys.h"
#include "mcp/text/page.h"
#include "tests/fuzz/fuzz.h"

/* Returns the length of the cleaned text. */
static size_t check_cleaned(const uint8_t *raw, size_t length, size_t lines_max)
{
	auto_buf struct buf text = {0};
	clean_append(&text, raw, length);
	CHECK(utf8_is_valid(text.data, text.length));
	size_t lines = 0;
	for (size_t i = 0; i < text.length; i++) {
		CHECK(text.data[i] >= ' ' || text.data[i] == '\n' || text.data[i] == '\t');
		lines += text.data[i] == '\n';
	}
	CHECK(lines <= lines_max);
	return text.length;
}

/* Two bytes of budget, and a process's output. */
static void run_output(struct input input)
{
	struct budget budget = {.bytes = take_byte(&input)};
	budget.lines = take_byte(&input) % 16;
	check_cleaned(input.data, input.length, SIZE_MAX);
	CHECK(clean_unfinished_tail(input.data, input.length) <= input.length);
	size_t head = clean_fit_head(input.data, input.length, budget);
	size_t tail = clean_fit_tail(input.data, input.length, budget);
	CHECK(head <= input.length && tail <= input.length);
	CHECK(check_cleaned(input.data, head, budget.lines) <= budget.bytes);
	CHECK(check_cleaned(input.data + input.length - tail, tail, budget.lines) <= budget.bytes);
}

static void read_page(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct page page = *(const struct page *)context;
	for (struct input piece; pieces_next(pieces, &piece);)
		page_add(&page, piece.data, piece.length);
	page_end(&page);
	CHECK(page.shown <= page.limit && page.text.length <= PAGE_BYTES_MAX);
	CHECK(utf8_is_valid(page.text.data, page.text.length));
	buf_append(seen, page.text.data, page.text.length);
	buf_append_u8(seen, page.has_more);
	buf_append_u64(seen, page.rest.bytes);
	buf_append_u64(seen, page.crlf_lines);
	buf_append_u64(seen, page.cut_after);
	page_free(&page);
}

/* A digit each for the first line, the limit and the bytes skipped, and then a file. */
static void run_page(struct input input)
{
	struct page page = {.first = 1 + take_byte(&input) % 16};
	page.limit = 1 + take_byte(&input) % 16;
	page.skipped = take_byte(&input) % 16;
	page.decoder.encoding = encoding_detect(input.data, input.length);
	page_detect_line_end(&page, input.data, input.length);
	check_any_split(input, read_page, &page);
}

static void make_page_seeds(void)
{
	auto_free char *long_line = mem_printf("010%1999s\xc3\xa9\nnext", "");
	fuzz_add_seed(long_line, strlen(long_line));
}

static void run_keys(struct input input)
{
	enum keyboard keyboard = take_byte(&input) % 3;
	auto_free char *names = input_text(input);
	auto_buf struct buf bytes = {0};
	struct error err;
	if (keys_append(&bytes, names, keyboard, &err) == 0)
		CHECK(strlen(buf_text(&bytes)) == bytes.length);
}

static void read_lines(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct lines lines = {0};
	while (!lines.ended) {
		struct input piece;
		lines.ended = !pieces_next(pieces, &piece);
		if (!lines.ended)
			buf_append(&lines.input, piece.data, piece.length);
		for (struct line line; lines_next(&lines, &line);) {
			auto_json json_t *both = json_pack("[o?o?]", line.message, line.id);
			json_append(seen, both);
			buf_free(&line.text);
		}
	}
	lines_free(&lines);
}

static void run_lines(struct input input)
{
	check_any_split(input, read_lines, NULL);
}

static void read_events(struct pieces *pieces, struct buf *seen, const void *context)
{
	struct event_reader reader = {0};
	for (struct input piece; pieces_next(pieces, &piece);) {
		buf_append(&reader.input, piece.data, piece.length);
		for (struct input data; event_next(&reader, &data.data, &data.length);) {
			CHECK(data.length > 0 && memchr(data.data, '\n', data.length) == NULL);
			buf_append_u64(seen, data.length);
			buf_append(seen, data.data, data.length);
		}
	}
	buf_free(&reader.input);
}

static void run_events(struct input input)
{
	check_any_split(input, read_events, NULL);
}

static const struct input event_seeds[] = {SEED(": beat\n\nid: 1\ndata: {}\n\ndata: \ndata: ["),
					   {0}};

static const struct input output_seeds[] = {
	SEED("\x14\3one\rtwo\b\b\xc3\xa9\n\x1b[1;31mred\x1b[2K\x1b]0;title\a\x1b("
	     "B\x7f\xff\nlast\x1b[3"),
	{0},
};

static const struct input page_seeds[] = {
	SEED("020\xef\xbb\xbfone\r\ntw\xe9\n\nfour"),
	SEED("101\xff\xfez\0\r\0y\0x\0\0\0\r\0"),
	{0},
};

static const struct input key_seeds[] = {
	SEED("1Down Enter Ctrl-C Alt-x Shift-Tab F5 Ctrl-Left"),
	SEED("2Up Ctrl+Alt+Delete"),
	SEED("0Enter a Space"),
	{0},
};

static const struct input line_seeds[] = {
	SEED("\xef\xbb\xbf{\"id\":1,\"method\":\"ping\"}\r\n "
	     "\n{\"p\":[\"\\\",\"],\"id\":\"a\",x}\n[{}]"),
	{0},
};

FUZZ_TARGET(mcp_output, .run = run_output, .short_run = 2000, .seeds = output_seeds)
FUZZ_TARGET(mcp_page, .run = run_page, .short_run = 1500, .seeds = page_seeds,
	    .make_seeds = make_page_seeds)
FUZZ_TARGET(mcp_keys, .run = run_keys, .short_run = 2000, .seeds = key_seeds)
FUZZ_TARGET(mcp_lines, .run = run_lines, .short_run = 2000, .seeds = line_seeds)
FUZZ_TARGET(mcp_events, .run = run_events, .short_run = 1000, .seeds = event_seeds)
