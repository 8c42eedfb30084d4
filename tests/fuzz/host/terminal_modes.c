/* The escape sequences that the command follows on their way to the user's terminal. */
#include "clients/cli/terminal_modes.h"

#include "tests/fuzz/fuzz.h"

static void follow_text(const char *text)
{
	terminal_modes_follow((const uint8_t *)text, strlen(text));
}

/* Whatever came before, the next whole sequence is understood. */
static void read_output(struct pieces *pieces, struct buf *seen, const void *context)
{
	for (struct input piece; pieces_next(pieces, &piece);)
		terminal_modes_follow(piece.data, piece.length);
	buf_append_u8(seen, terminal_is_on_alternate_screen());
	follow_text("\033[?25;1049h");
	CHECK(terminal_is_on_alternate_screen());
	follow_text("\033c");
	CHECK(!terminal_is_on_alternate_screen());
}

static void run(struct input input)
{
	check_any_split(input, read_output, NULL);
}

static const struct input seeds[] = {
	SEED("a\033[?1;1049hb\033[2 q\033[>4;2m\033[>1u\033[<u\033[?47l\033c"),
	SEED("\033[?1;2;3;4;5;6;7;8;9;10;11;12;13;14;15;16;17;18;19;20;21;22;23;24;25;1047h"),
	{0},
};

FUZZ_TARGET(terminal_modes, .run = run, .short_run = 2000, .seeds = seeds)
