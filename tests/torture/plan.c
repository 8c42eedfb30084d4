#include "tests/torture/plan.h"

#include "tests/torture/arena.h"

#define PIECE_BYTES (48 * KIB)
#define FLOOD_BYTES (3 * MIB)

static void add_piece(struct plan *plan, struct random *random, struct buf *command,
		      enum stream stream, size_t length)
{
	buf_printf(
		command,
		"dd if=/workspace/%s iflag=skip_bytes,count_bytes status=none skip=%zu count=%zu "
		"bs=%zu%s\n",
		stream == STDOUT ? "lower" : "upper", plan->base + plan->sizes[stream], length,
		length / (1 + random_below(random, 40)) + 1, stream == STDOUT ? "" : " >&2");
	plan->sizes[stream] += length;
}

static void add_pause(struct random *random, struct buf *command)
{
	buf_printf(command, "sleep 0.%03zu\n", random_size(random, 400));
}

static void add_pieces(struct plan *plan, struct random *random, struct buf *command,
		       bool only_stdout)
{
	for (size_t left = random_below(random, 4); left > 0; left--) {
		if (one_in(random, 2))
			add_pause(random, command);
		add_piece(plan, random, command, only_stdout || one_in(random, 2) ? STDOUT : STDERR,
			  random_size(random, PIECE_BYTES));
	}
}

static void add_input(struct plan *plan, struct random *random, struct buf *command)
{
	plan->input_way = (enum input_way)(BY_WRITER + random_below(random, 3));
	plan->input_at = plan->sizes[STDOUT];
	plan->input_length = random_size(random, 3 * PIECE_BYTES);
	plan->sizes[STDOUT] += plan->input_length;
	if (plan->on_terminal)
		buf_printf(command, "head -c %zu\n", plan->input_length);
	else
		buf_append_text(command, "cat\n");
}

/* A variable, a function and the directory must each be as the last step left them. */
static void add_session_step(const struct plan *plan, struct buf *command)
{
	unsigned steps = plan->session_steps;
	if (steps > 0)
		buf_printf(command, "[[ $steps == %u && $PWD == %s ]] && step %u || exit 200\n",
			   steps, steps % 2 == 0 ? "/usr" : "/tmp", steps);
	buf_printf(command, "((++steps)); cd %s; step() { [[ $1 == %u ]]; }\n",
		   steps % 2 == 0 ? "/tmp" : "/usr", steps + 1);
}

static void add_end(struct plan *plan, struct random *random, struct buf *command)
{
	plan->exit_code = (int)random_below(random, 100);
	plan->awaits_signal = one_in(random, 8);
	if (plan->awaits_signal) {
		/* Its last byte must come when nothing is left for a signal to interrupt. */
		buf_printf(command, "printf %c; exec sleep 9999\n",
			   lower[plan->base + plan->sizes[STDOUT]++]);
		return;
	}
	if (!plan->on_terminal && one_in(random, 8)) {
		plan->late_bytes = random_size(random, PIECE_BYTES);
		buf_append_text(command, "(\n");
		add_pause(random, command);
		add_piece(plan, random, command, STDOUT, plan->late_bytes);
		buf_append_text(command, ") &\n");
	}
	buf_printf(command, "exit %d\n", plan->exit_code);
}

json_t *plan_draw(struct plan *plan, struct random *random)
{
	bool floods = one_in(random, 16);
	plan->on_terminal = one_in(random, 4);
	plan->base = random_below(random, LETTERS - FLOOD_BYTES - LOG_BYTES);
	auto_buf struct buf command = {0};
	buf_printf(&command, "echo %s >>/workspace/ran\n", plan->name);
	if (plan->session != NULL)
		add_session_step(plan, &command);
	/* A terminal's first byte says that it is ready for input. */
	if (plan->on_terminal) {
		buf_append_text(&command, "stty raw -echo\n");
		add_piece(plan, random, &command, STDOUT, 1);
	}
	add_pieces(plan, random, &command, floods || plan->on_terminal);
	if (one_in(random, 3))
		add_input(plan, random, &command);
	if (floods)
		add_piece(plan, random, &command, STDOUT,
			  2 * LOG_BYTES + random_size(random, FLOOD_BYTES - 2 * LOG_BYTES));
	add_pieces(plan, random, &command, floods || plan->on_terminal);
	add_end(plan, random, &command);
	plan->sizes[BOTH] = plan->sizes[STDOUT] + plan->sizes[STDERR];

	json_t *start =
		json_pack("{s:s, s:s*}", "command", buf_text(&command), "session", plan->session);
	if (plan->on_terminal)
		json_object_set_new(start, "tty", json_pack("{s:i, s:i}", "rows", 24, "cols", 80));
	else if (plan->input_way != NO_INPUT)
		json_object_set_new(start, "stdin", json_true());
	return start;
}
