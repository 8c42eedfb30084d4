/* The emulator by itself, on seeded streams that aim at libvterm's weak points. */
#include "sessions/screen/emulator.h"
#include "tests/support/random.h"
#include "tests/support/scratch.h"

#define PICK(random, array) ((array)[random_below(random, COUNT(array))])

static const int sides[] = {1, 2, 3, 5, 12, 40};

static void add_csi(struct random *random, const char *finals, struct buf *out)
{
	static const char *const values[] = {"",  "0", "1",  "2",  "3",   "4",          "5",
					     "7", "9", "38", "48", "200", "99999999999"};
	buf_append_text(out, "\033[");
	for (size_t left = random_below(random, random_below(random, 20) == 0 ? 60 : 4); left > 0;
	     left--)
		buf_printf(out, "%s%s", PICK(random, values),
			   left == 1                      ? ""
			   : random_below(random, 8) == 0 ? ":"
							  : ";");
	buf_append_u8(out, (uint8_t)finals[random_below(random, strlen(finals))]);
}

/* What a repaint must carry exactly. */
static void add_ordinary(struct random *random, struct buf *out)
{
	static const char *const parts[] = {
		"a",           "word ",       "é",           "\r\n",      "\n",
		"\r",          "\b",          "\t",          "\0337",     "\0338",
		"\033M",       "\033(0",      "\033(B",      "\033)0",    "\016",
		"\017",        "\033=",       "\033[4h",     "\033[4l",   "\033[?1049h",
		"\033[?1049l", "\033[?7l",    "\033[?7h",    "\033[?25l", "\033[?1002;1006h",
		"\033[?2004h", "\033[1;31m",  "\033[2;104m", "\033[m",    "\033[38;2;1;2;3m",
		"\033[5 q",    "\033]0;ti\a", "\033[!p",
	};
	if (random_below(random, 4) == 0)
		add_csi(random, "@ABCDGHJKLMPSTXdmr", out);
	else
		buf_append_text(out, PICK(random, parts));
}

static void add_hostile(struct random *random, struct buf *out)
{
	static const char *const parts[] = {
		"日本",     "😀",         "\xcc\x81",    "\xe3\x82\x99", "\xe2\x80\x8b", "\xc2\x9b",
		"\xc2\xad", "\033#6",    "\033#8",      "\033[?69h",    "\033[?6h",     "\033[?6l",
		"\033c",    "\033[?47h", "\033[?1048l", "\033P",        "\033H",        "\033",
	};
	size_t choice = random_below(random, 8);
	if (choice == 0) {
		buf_append_u8(out, (uint8_t)random_next(random));
	} else if (choice == 1) {
		add_csi(random, "@ABCDEFGHIJKLMPSTXZ`abcdefghlmnqrsu", out);
	} else if (choice < 5) {
		const char *part = PICK(random, parts);
		for (size_t left = 1 + random_below(random, 8) / 7 * 20; left > 0; left--)
			buf_append_text(out, part);
	} else {
		add_ordinary(random, out);
	}
}

static struct emulator emulator_of(int rows, int cols, const void *output, size_t length)
{
	struct emulator emulator = {0};
	emulator_resize(&emulator, rows, cols);
	emulator_write(&emulator, output, length);
	return emulator;
}

/* Ends the emulator. */
static const char *repaint_of(struct emulator *emulator)
{
	struct picture picture;
	auto_buf struct buf repaint = {0};
	emulator_finish(emulator, &picture);
	picture_repaint(&picture, &repaint);
	picture_free(&picture);
	return text("%s", buf_text(&repaint));
}

static const char *drawn(int rows, int cols, const char *output)
{
	struct emulator emulator = emulator_of(rows, cols, output, strlen(output));
	return repaint_of(&emulator);
}

Test(emulator, survives_hostile_output_and_resizes, .timeout = 120)
{
	for (uint64_t seed = 1; seed <= 1000; seed++) {
		struct random random = {seed};
		struct emulator emulator = {0};
		auto_buf struct buf output = {0};
		for (int round = 0; round < 5; round++) {
			emulator_resize(&emulator, PICK(&random, sides), PICK(&random, sides));
			for (int i = 0; i < 100; i++)
				add_hostile(&random, &output);
			buf_consume(&output, emulator_write(&emulator, output.data, output.length));
		}
		struct picture picture;
		emulator_finish(&emulator, &picture);
		auto_json json_t *lines = picture_lines(&picture);
		for (size_t row = 0; row < (size_t)picture.rows; row++)
			for (const char *c = json_string_value(json_array_get(lines, row));
			     *c != '\0'; c++)
				require((uint8_t)*c >= ' ', "seed %d", (int)seed);
		picture_free(&picture);
	}
}

Test(emulator, going_on_from_a_repaint_at_any_byte_changes_nothing, .timeout = 120)
{
	for (uint64_t seed = 1; seed <= 2000; seed++) {
		struct random random = {seed};
		int rows = PICK(&random, sides);
		int cols = 1 + PICK(&random, sides);
		auto_buf struct buf output = {0};
		for (int i = 0; i < 60; i++)
			add_ordinary(&random, &output);
		const char *all = buf_text(&output);
		struct emulator first = emulator_of(rows, cols, "", 0);
		size_t cut =
			emulator_write(&first, output.data, random_below(&random, output.length));
		const char *resumed =
			drawn(rows, cols, text("%s%s", repaint_of(&first), all + cut));
		const char *whole = drawn(rows, cols, all);
		size_t same = 0;
		while (whole[same] != '\0' && whole[same] == resumed[same])
			same++;
		require(whole[same] == resumed[same], "seed %d, %dx%d: %s", (int)seed, rows, cols,
			text_of_json(scratch_json(json_pack("[s%sss]", all, cut, all + cut,
							    text("%.30s", whole + same),
							    text("%.30s", resumed + same)))));
	}
}

Test(emulator, skipping_lines_that_scroll_away_changes_nothing)
{
	const char *start = "old\r\nold\r\nold\033[H\033[44m";
	for (size_t count = 1; count < 12; count++) {
		const char *flood =
			text("%s%send", start, text_repeat("wraps here\r\nx\r\n", count));
		const char *broken_up =
			text("%s%send", start, text_repeat("wraps here\r\n\017x\r\n\017", count));
		assert_text(drawn(4, 6, flood), drawn(4, 6, broken_up));
	}
}

Test(emulator, keeps_styles_that_libvterm_lacks_or_misreads)
{
	assert_contains(drawn(1, 9, "\033[2mdim"), "\033[0;2mdim");
	assert_contains(drawn(1, 9, "\033[38:2::1:2:3;58;5;1mx"), "\033[0;38;2;1;2;3mx");
	assert_contains(drawn(1, 9, "-\033[3b|"), "----|");
}
