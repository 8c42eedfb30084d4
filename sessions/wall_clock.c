#include "sessions/wall_clock.h"

#include "base/clock.h"
#include "base/log.h"
#include "sessions/sandbox.h"
#include "sessions/store/clock_rows.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

#define JUMP_MIN_MS 2000
#define READING_MAX_MS 100

struct moved_sandbox {
	int64_t key;
	char uid[ID_SIZE];
	int64_t created_at;
	int64_t expires_at;
};

struct saving {
	struct clock_jump jump;
	struct buf sandboxes; /* of struct moved_sandbox */
};

static struct clock_jump jumps[CLOCK_JUMPS_MAX];
static size_t jump_count;
/* The wall clock's lead over the uptime, which only a jump changes. */
static int64_t lead_ms;
static int64_t last_reading_ms;

/* Gives the wall clock, and its lead. */
static int64_t read_clocks(int64_t *lead)
{
	for (;;) {
		int64_t uptime = clock_uptime_ms();
		int64_t now = clock_wall_ms();
		*lead = now - uptime;
		if (clock_uptime_ms() - uptime <= READING_MAX_MS)
			return now;
	}
}

static void remember(struct clock_jump jump)
{
	if (jump_count == COUNT(jumps))
		memmove(jumps, jumps + 1, --jump_count * sizeof *jumps);
	jumps[jump_count++] = jump;
}

void wall_clock_load(struct db *db)
{
	last_reading_ms = read_clocks(&lead_ms);
	clock_rows_each(db, remember);
	/* A jump ahead was undone between two servers. Nothing would age until the clock got there
	 * again, so the first reading takes that for a jump back. */
	if (jump_count > 0 && jumps[0].from_ms <= last_reading_ms) {
		int64_t undone_ms = MAX(jumps[jump_count - 1].to_ms - last_reading_ms, 0);
		last_reading_ms += undone_ms;
		lead_ms += undone_ms;
	}
}

static void write_jump(struct db *db, void *context)
{
	const struct saving *saving = context;
	clock_row_add(db, saving->jump);
	const struct moved_sandbox *moved = (const struct moved_sandbox *)saving->sandboxes.data;
	for (size_t i = 0; i < saving->sandboxes.length / sizeof *moved; i++)
		sandbox_row_set_times(db, moved[i].key, moved[i].uid, moved[i].created_at,
				      moved[i].expires_at);
}

static void on_jump_written(void *context, const struct error *err)
{
	struct saving *saving = context;
	if (err != NULL)
		log_warn("clock_jump_not_saved", "error", err->message);
	buf_free(&saving->sandboxes);
	free(saving);
}

/* The server may have started on a clock that was far behind, and the jump has put it right. So no
 * sandbox is left with more than a whole life. */
static void move_expiry(struct sandbox *sandbox, struct clock_jump jump)
{
	struct sandbox_row *row = &sandbox->row;
	int64_t distance = jump.to_ms - jump.from_ms;
	if (json_integer_value(sandbox_setting(sandbox, "max_ttl_s")) != 0)
		row->created_at = MIN(row->created_at + distance, jump.to_ms);
	auto_json json_t *settings = sandbox_present_settings(sandbox);
	row->expires_at = MIN(row->expires_at + distance,
			      sandbox_expiry(settings, row->created_at, jump.to_ms));
}

static void follow(struct clock_jump jump)
{
	char from[TIME_TEXT_SIZE];
	log_warn("clock_jumped", "from", clock_format(jump.from_ms, from));
	remember(jump);
	struct saving *saving = mem_alloc(sizeof *saving);
	saving->jump = jump;
	for (struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		const struct sandbox_row *row = &sandbox->row;
		if (row->expires_at == 0 || sandbox->expiring || sandbox->counts_as_expired)
			continue;
		move_expiry(sandbox, jump);
		struct moved_sandbox moved = {row->key, "", row->created_at, row->expires_at};
		text_copy(moved.uid, sizeof moved.uid, row->uid);
		buf_append(&saving->sandboxes, &moved, sizeof moved);
	}
	store_write(write_jump, on_jump_written, saving);
}

int64_t wall_clock_now(void)
{
	int64_t lead;
	int64_t now = read_clocks(&lead);
	if (llabs(lead - lead_ms) >= JUMP_MIN_MS) {
		/* Dated as early as it can have been, so that no record precedes it. */
		follow((struct clock_jump){last_reading_ms, last_reading_ms + lead - lead_ms});
		lead_ms = lead;
	}
	last_reading_ms = now;
	return now;
}

/* Goes back through the stretches between jumps, and finds the lowest time that the clock showed.
 */
int64_t wall_clock_cutoff(int64_t age_ms)
{
	int64_t end = wall_clock_now();
	int64_t lowest = end;
	for (size_t i = jump_count; i-- > 0 && end - jumps[i].to_ms < age_ms;) {
		lowest = MIN(lowest, jumps[i].to_ms);
		age_ms -= MAX(end - jumps[i].to_ms, 0);
		end = jumps[i].from_ms;
	}
	return MIN(lowest, end - age_ms);
}

int64_t wall_clock_lowest_since(int64_t time_ms)
{
	wall_clock_now();
	for (size_t i = 0; i < jump_count; i++)
		if (jumps[i].from_ms >= time_ms)
			time_ms = MIN(time_ms, jumps[i].to_ms);
	return time_ms;
}
