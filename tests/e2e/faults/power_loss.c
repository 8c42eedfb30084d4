/* P8: what is left after the power is cut, at seeded points. */
#include "tests/e2e/faults/disk.h"
#include "tests/support/journal.h"
#include "tests/support/known.h"

#include <unistd.h>

#define OTHER "/v1/sandboxes/other"
#define MARKER "marker-5c2e"
#define KNOWN_BYTES (20 * MIB)

enum phase {
	COMMANDS,
	RETENTION,
	PURGE,
	CHECKPOINT,
	PHASES,
};

/* A process that a caller saw exit, no later than `moment`. */
struct sighting {
	const char *id;
	size_t bytes;
	size_t moment;
};

static struct sighting sightings[64];
static size_t sighting_count;
static size_t phase_begins[PHASES + 1];
static size_t purged_at;

static void run_and_note(size_t bytes)
{
	const char *id = text("p%zu", sighting_count);
	struct reply *process =
		box_start_with("{s:s, s:s, s:i}", "id", id, "command",
			       text("head -c %zu known", bytes), "wait_ms", PATIENCE_MS);
	assert_number(int_of(process, "output_bytes"), bytes);
	sightings[sighting_count++] = (struct sighting){id, bytes, disk_now()};
}

/* Each phase ends with a command, so that a cut can come just after a caller has seen it all. */
static void live_a_life(struct random *random)
{
	box_create();
	box_create_known(KNOWN_BYTES);
	sandbox_create("other");
	disk_settle();

	phase_begins[COMMANDS] = disk_now();
	for (int i = 0; i < 8; i++) {
		run_and_note(random_below(random, i % 2 == 0 ? 2 * KIB : 200 * KIB));
		sandbox_run("other", text("yes " MARKER " | head -n %d", 1 + 2000 * i));
	}

	phase_begins[RETENTION] = disk_now();
	/* Only whole chunks are dropped, and an excess of two chunks' size is sure to hold one. */
	for (int i = 0; i < 4; i++)
		run_and_note(MIB + 128 * KIB + random_below(random, 100 * KIB));
	require(json_array_size(json_of(api_get(PROCESS("p8")), "gaps")) > 0);
	wait_until(journal_query("SELECT log_bytes FROM totals") <= (int64_t)(3 * MIB));
	run_and_note(1);

	phase_begins[PURGE] = disk_now();
	assert_status(api_delete(OTHER "?purge=true"), 204);
	purged_at = disk_now();
	run_and_note(1);

	phase_begins[CHECKPOINT] = disk_now();
	box_start("flood", "cat known");
	for (int i = 0; i < 8; i++)
		run_and_note(random_below(random, 2 * KIB));
	box_wait("flood");
	run_and_note(1);
	server_stop();
	phase_begins[PHASES] = disk_now();
}

static void check_part(const char *id, int64_t from, int64_t to)
{
	if (from == to)
		return;
	struct reply *part = api_get(PROCESS("%s") "/output?offset=%lld", id, (long long)from);
	assert_number(assert_status(part, 200)->body.length, to - from);
	assert_known(part->body.data, (uint64_t)from, part->body.length);
	buf_free(&part->body);
}

/* Gives the processes by id. */
static json_t *check_logs(void)
{
	json_t *by_id = scratch_json(json_object());
	size_t index;
	json_t *process;
	json_array_foreach (json_of(api_get(BOX "/processes?limit=100"), "items"), index, process) {
		const char *id = json_get_text(process, "id", "");
		int64_t size = json_get_int(process, "output_bytes", -1);
		json_t *gap = json_array_get(json_object_get(process, "gaps"), 0);
		check_part(id, 0, json_get_int(gap, "from", size));
		check_part(id, json_get_int(gap, "to", size), size);
		json_object_set(by_id, id, process);
	}
	return by_id;
}

static void assert_no_marker(const char *name)
{
	struct buf *content = file_content(state_path(name));
	require(content->length == 0 ||
		memmem(content->data, content->length, MARKER, strlen(MARKER)) == NULL);
	buf_free(content);
}

/* What callers saw up to this moment must survive the cut. */
static size_t safe_until(const struct disk_history *history, size_t count, bool sync_full)
{
	const struct disk_event *event = history->events + count;
	if (sync_full)
		return event->moment;
	do
		event--;
	while (event->record.action != DISK_SYNC || event->record.file != DISK_WAL);
	return event->moment;
}

static void check_cut(const struct disk_history *history, size_t count, bool sync_full,
		      struct random *random)
{
	size_t safe = safe_until(history, count, sync_full);
	disk_restore(history, count, random);
	if (history->events[count].moment >= purged_at) {
		assert_no_marker("sandbar.db");
		assert_no_marker("sandbar.db-wal");
	}
	server_start();
	json_t *processes = check_logs();
	for (const struct sighting *seen = sightings;
	     seen < sightings + sighting_count && seen->moment <= safe; seen++) {
		json_t *process = json_object_get(processes, seen->id);
		require(json_get_int(process, "exit_code", -1) == 0 &&
				json_get_int(process, "output_bytes", -1) == (int64_t)seen->bytes,
			"a cut after %zu events lost %s", count, seen->id);
	}
	assert_journal_intact();
	server_kill();
}

static bool is_any(const struct disk_event *event)
{
	return true;
}

/* Only a checkpoint or a scrub writes there. */
static bool is_in_database(const struct disk_event *event)
{
	return event->record.file == DISK_DB;
}

static bool follows_sighting(const struct disk_event *event)
{
	for (size_t i = 0; i < sighting_count; i++)
		if (event[-1].moment < sightings[i].moment && sightings[i].moment <= event->moment)
			return true;
	return false;
}

static bool follows_purge(const struct disk_event *event)
{
	return event[-1].moment < purged_at && purged_at <= event->moment;
}

static const struct {
	enum phase phase;
	bool (*suits)(const struct disk_event *event);
} kinds_of_cut[] = {
	{COMMANDS, is_any},   {COMMANDS, follows_sighting}, {RETENTION, is_any},
	{PURGE, is_any},      {PURGE, is_in_database},      {PURGE, follows_purge},
	{CHECKPOINT, is_any}, {CHECKPOINT, is_in_database}, {RETENTION, follows_sighting},
};

static size_t choose_cut(const struct disk_history *history, size_t kind, struct random *random)
{
	enum phase phase = kinds_of_cut[kind].phase;
	size_t chosen = 0;
	for (size_t i = 1, candidates = 0; i < history->count; i++) {
		const struct disk_event *event = &history->events[i];
		if (event->moment >= phase_begins[phase] &&
		    event->moment <= phase_begins[phase + 1] && kinds_of_cut[kind].suits(event) &&
		    random_below(random, ++candidates) == 0)
			chosen = i;
	}
	require(chosen > 0, "no cut of kind %zu", kind);
	return chosen;
}

/* One life gives a trace, from which the disk is made as it would be at many points. */
static void check_cuts(const char *sync)
{
	struct random random = fault_random();
	disk_simulate();
	server_start("--sync", sync, "--log-bytes", "1M", "--log-total-bytes", "3M");
	live_a_life(&random);
	box_kill();
	struct disk_history history = disk_history();
	disk_assert_complete(&history);
	for (size_t i = 0; i < fault_rounds(COUNT(kinds_of_cut)); i++)
		check_cut(&history, choose_cut(&history, i % COUNT(kinds_of_cut), &random),
			  strcmp(sync, "full") == 0, i % 4 == 1 ? NULL : &random);
}

E2E(power_loss, never_corrupts_and_takes_only_what_came_after_the_last_sync)
{
	check_cuts("normal");
}

E2E(power_loss, with_full_sync_takes_nothing_that_was_shown)
{
	check_cuts("full");
}

static void check_surviving_guest(const char *sync)
{
	struct random random = fault_random();
	disk_simulate();
	server_start("--sync", sync);
	box_create();
	box_create_known(MIB);
	disk_settle();
	size_t rounds = fault_rounds(4);
	for (size_t round = 0; round < rounds; round++) {
		const char *id = text("p%zu", round);
		/* The pause lets the first part be synced and acknowledged. */
		json_t *start = pack("{s:s, s:s, s:i}", "id", id, "command",
				     "echo >>runs; { head -c 300K; sleep 0.25; cat; } <known",
				     "wait_ms", PATIENCE_MS);
		require(symlink(text("%zu", 1 + random_below(&random, 250)), DISK_DIE_AFTER) == 0);
		api("POST", BOX "/processes", .json = start, .may_break = true);
		server_kill();
		disk_unset(DISK_DIE_AFTER);
		disk_cut_power(round % 2 == 0 ? NULL : &random);
		server_start_again();
		require(api("POST", BOX "/processes", .json = start)->status / 100 == 2);
		assert_whole_log(id, MIB);
	}
	for (size_t round = 0; round < rounds; round++)
		assert_whole_log(text("p%zu", round), MIB);
	assert_text(box_output("wc -l <runs"), text("%zu\n", rounds));
	assert_journal_intact();
}

E2E(power_loss, a_guest_that_survives_it_sends_the_rest)
{
	check_surviving_guest("normal");
}

E2E(power_loss, a_guest_that_survives_it_sends_the_rest_with_full_sync_too)
{
	check_surviving_guest("full");
}
