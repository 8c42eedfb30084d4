/* The terminal emulator. The input is a byte each for the rows and the columns, and then output. */
#include "sessions/screen/emulator.h"
#include "tests/fuzz/fuzz.h"

static void note_picture(const struct picture *picture, struct buf *seen)
{
	CHECK(picture->cursor.row >= 0 && picture->cursor.row < picture->rows);
	CHECK(picture->cursor.col >= 0 && picture->cursor.col < picture->cols);
	auto_json json_t *lines = picture_lines(picture);
	CHECK(json_array_size(lines) == (size_t)picture->rows);
	json_append(seen, lines);
	buf_printf(seen, "%d,%d", picture->cursor.row, picture->cursor.col);
}

static void read_output(struct pieces *pieces, struct buf *seen, const void *context)
{
	const int *size = context;
	struct emulator emulator = {0};
	auto_buf struct buf output = {0};
	emulator_resize(&emulator, size[0], size[1]);
	for (struct input piece; pieces_next(pieces, &piece);) {
		buf_append(&output, piece.data, piece.length);
		buf_consume(&output, emulator_write(&emulator, output.data, output.length));
	}
	struct picture picture;
	emulator_finish(&emulator, &picture);
	note_picture(&picture, seen);

	/* A resize draws the picture again, and what a client is sent is whole sequences. */
	auto_buf struct buf repaint = {0};
	picture_resize(&picture, size[1], size[0]);
	picture_repaint(&picture, &repaint);
	picture_free(&picture);
	emulator_resize(&emulator, size[1], size[0]);
	CHECK(emulator_write(&emulator, repaint.data, repaint.length) == repaint.length);
	emulator_resize(&emulator, size[0], size[1]);
	emulator_finish(&emulator, &picture);
	note_picture(&picture, seen);
	picture_free(&picture);
}

static void run(struct input input)
{
	int size[2];
	for (size_t i = 0; i < COUNT(size); i++)
		size[i] = 1 + take_byte(&input) % 12;
	check_any_split(input, read_output, size);
}

static const struct input seeds[] = {
	SEED("\3\7one\r\n\x1b[1;38;5;9;48;2;1;2;3mtwo\te\xcc\x81\xe6\x97\xa5\x1b[2b\x1b[2;2H\x1b["
	     "K\x1b[@"),
	SEED("\4\4\x1b[?1049h\x1b[2;3r\x1b[?6;7;25;1000h\x1b"
	     "7\x1b(0q\x0e\x1bM\x1b[L\x1b[P\x1b"
	     "8\x1b[!p"),
	SEED("\1\2\x1b]0;title\a\x1bP1$r\x1b\\\x1b[4h\x1b[>1u\x1b[>4;2m\x1b[2 q\x1b=abcd\x1b#8\x1b"
	     "c"),
	{0},
};

FUZZ_TARGET(
	screen, .run = run, .short_run = 400, .seeds = seeds,
	.words = "\x1b[ \x1b[? 99999 \xe6\x97\xa5 \xcc\x81 \xf0\x9f\x98\x80 \xc2\x85 1049l 47h 69h")
