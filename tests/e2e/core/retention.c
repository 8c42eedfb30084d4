/* P7: logs are bounded, and what is dropped is reported. */
#include "tests/support/e2e.h"
#include "tests/support/journal.h"
#include "tests/support/known.h"
#include "tests/support/sse.h"

#define OUTPUT PROCESS("p") "/output"

static void create_box_with_known_bytes(size_t size)
{
	box_create();
	known_file_create(box_path("workspace/known"), size);
}

static size_t kept_bytes(const char *id)
{
	struct reply *process = api_get(PROCESS("%s"), id);
	json_t *gap = json_of(process, "gaps.0");
	return (size_t)(int_of(process, "output_bytes") - json_get_int(gap, "to", 0) +
			json_get_int(gap, "from", 0));
}

static void write_log(const char *id, const char *command)
{
	box_start(id, command);
	wait_until(!bool_of(box_wait(id), "output_open"));
}

struct gap {
	size_t from, to;
};

/* Writes 8 MiB to a log that keeps 2. */
static struct gap overflow(const char *command)
{
	server_start("--log-bytes", "2M", "--log-head-bytes", "512K");
	create_box_with_known_bytes(8 * MIB);
	write_log("p", command);
	/* Whole chunks are dropped. */
	wait_until(kept_bytes("p") <= 2 * MIB + 128 * KIB);
	struct reply *process = api_get(PROCESS("p"));
	struct gap gap = {int_of(process, "gaps.0.from"), int_of(process, "gaps.0.to")};
	require(gap.from >= 512 * KIB && gap.to <= 7 * MIB, "%s", process->text);
	return gap;
}

E2E(retention, raw_reads_stop_at_a_gap_and_say_where_to_go_on)
{
	struct gap gap = overflow("cat known");
	server_crash_and_restart();
	struct reply *head = api_get(OUTPUT);
	assert_number(head->body.length, gap.from);
	assert_known(head->text, 0, gap.from);
	require(api("GET", OUTPUT "?follow=close", .may_break = true)->broken);

	size_t inside[] = {gap.from, 4 * MIB, gap.to - 1};
	for (size_t i = 0; i < COUNT(inside); i++) {
		struct reply *gone = assert_status(api_get(OUTPUT "?offset=%zu", inside[i]), 410);
		assert_number(int_of(gone, "error.offset"), gap.to);
	}
	struct reply *tail = api_get(OUTPUT "?offset=%zu", gap.to);
	assert_number(tail->body.length, 8 * MIB - gap.to);
	assert_known(tail->text, gap.to, tail->body.length);
}

E2E(retention, a_gap_is_told_whole_wherever_the_exit_or_the_limit_falls)
{
	server_start("--log-age", "1ms");
	box_create();
	box_start("p", "echo early; (" GATE("go") "; echo late) &");
	box_wait("p");
	box_open_gate("go");
	wait_until(json_of(api_get(PROCESS("p")), "gaps.0") != NULL);
	const char *queries[] = {"offset=0", "offset=0&limit=2", "offset=6",
				 "offset=8&follow=close"};
	for (size_t i = 0; i < COUNT(queries); i++) {
		struct reply *gone = assert_status(api_get(OUTPUT "?%s", queries[i]), 410);
		assert_number(int_of(gone, "error.offset"), strlen("early\nlate\n"));
	}
}

E2E(retention, events_and_messages_name_the_gap)
{
	struct gap gap = overflow("cat known");
	auto_buf struct buf expected = {0};
	known_append(&expected, 0, gap.from);
	known_append(&expected, gap.to, 8 * MIB - gap.to);

	auto_buf struct buf bytes = {0};
	struct reply *events = sse_parse(
		api("GET", OUTPUT "?follow=close", .headers = LIST(ACCEPT_EVENTS)), &bytes);
	assert_text(sse_types(events), "output gap output exit end");
	assert_bytes(&bytes, expected.data, expected.length);
	events = sse_parse(
		api("GET", OUTPUT, .headers = LIST(ACCEPT_EVENTS, "Last-Event-ID: 4000000")), NULL);
	assert_number(int_of(events, "0.data.from"), 4000000);
	assert_number(int_of(events, "0.data.to"), gap.to);

	buf_free(&bytes);
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	json_t *message = ws_receive_until(ws, "gap", &bytes);
	assert_number(json_get_int(message, "from", -1), gap.from);
	assert_number(json_get_int(message, "to", -1), gap.to);
	ws_receive_until(ws, "end", &bytes);
	assert_bytes(&bytes, expected.data, expected.length);
}

E2E(retention, a_gap_in_one_stream_counts_in_that_stream)
{
	overflow("head -c 3M known; head -c 1M known >&2; tail -c +3145729 known | head -c 4M");
	struct reply *gone = assert_status(api_get(OUTPUT "?stream=stdout&offset=2000000"), 410);
	size_t next = (size_t)int_of(gone, "error.offset");
	struct reply *tail = api_get(OUTPUT "?stream=stdout&offset=%zu", next);
	assert_number(tail->body.length, 7 * MIB - next);
	assert_known(tail->text, next, tail->body.length);
	assert_number(int_of(assert_status(api_get(OUTPUT "?stream=stderr"), 410), "error.offset"),
		      MIB);
	require(bool_of(box_wait("p"), "truncated"));
}

E2E(retention, a_reader_that_falls_behind_is_told_what_it_missed)
{
	server_start("--log-bytes", "2M", "--log-head-bytes", "512K");
	create_box_with_known_bytes(40 * MIB);
	box_start("p", GATE("go") "; cat known");
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	box_open_gate("go");
	box_wait("p");
	wait_until(kept_bytes("p") < 3 * MIB);
	uint64_t offset = 0;
	size_t gaps = 0;
	while (strcmp(ws_receive(ws), "exit") != 0) {
		if (strcmp(ws->type, "gap") == 0) {
			assert_number(json_get_int(ws->json, "from", -1), offset);
			offset = (uint64_t)json_get_int(ws->json, "to", -1);
			gaps++;
		} else if (strcmp(ws->type, "hello") != 0) {
			assert_text(ws->type, "output");
			assert_number(ws->offset, offset);
			assert_known(ws->data, offset, ws->length);
			offset += ws->length;
		}
	}
	assert_number(offset, 40 * MIB);
	require(gaps > 0);
}

E2E(retention, an_old_log_goes_and_its_status_and_id_stay)
{
	server_start("--log-age", "300ms");
	box_create();
	box_start("open", "echo kept; sleep 999");
	box_wait_output("open", "kept");
	write_log("p", "echo ran | tee -a runs; exit 3");
	wait_until(kept_bytes("p") == 0);
	struct reply *process = box_wait("p");
	assert_number(int_of(process, "exit_code"), 3);
	require(bool_of(process, "truncated"));
	assert_number(int_of(assert_status(api_get(OUTPUT), 410), "error.offset"), 4);
	assert_status(api_post(BOX "/processes", "{s:s, s:s}", "id", "p", "command",
			       "echo ran | tee -a runs; exit 3"),
		      200);
	assert_text(api_get(BOX "/files?path=runs")->text, "ran\n");
	assert_text(api_get(PROCESS("open") "/output")->text, "kept\n");
}

E2E(retention, the_total_cap_takes_the_oldest_closed_logs_and_then_an_open_one)
{
	server_start("--log-total-bytes", "5M", "--log-head-bytes", "512K");
	create_box_with_known_bytes(12 * MIB);
	write_log("oldest", "head -c 2M known");
	write_log("older", "head -c 2M known");
	write_log("newest", "head -c 2M known");
	wait_until(kept_bytes("oldest") <= MIB);
	assert_number(kept_bytes("older") + kept_bytes("newest"), 4 * MIB);

	box_start("p", "cat known; sleep 999");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 12 * MIB);
	wait_until(kept_bytes("p") <= 5 * MIB);
	assert_number(kept_bytes("oldest") + kept_bytes("older") + kept_bytes("newest"), 0);
	assert_known(assert_status(api_get(OUTPUT "?limit=1000"), 200)->text, 0, 1000);
	assert_known(assert_status(api_get(OUTPUT "?offset=-1000"), 200)->text, 12 * MIB - 1000,
		     1000);
}

E2E(retention, expiry_gives_disk_space_back)
{
	server_start();
	create_box_with_known_bytes(40 * MIB);
	write_log("p", "cat known");
	server_stop();
	require(journal_size() >= 40 * MIB);
	server_start("--log-age", "1ms");
	wait_until(journal_size() < 8 * MIB);
}

E2E(retention, deleting_a_sandbox_gives_disk_space_back)
{
	server_start();
	create_box_with_known_bytes(40 * MIB);
	write_log("p", "cat known");
	require(journal_size() >= 40 * MIB);
	assert_status(api_delete(BOX), 204);
	wait_until(journal_size() < 8 * MIB);
}

E2E(retention, a_flood_spares_small_fresh_logs_but_not_stale_ones)
{
	server_start("--log-total-bytes", "5M", "--log-head-bytes", "512K");
	box_create();
	write_log("stale", "echo stale");
	write_log("fresh", "echo fresh");
	server_stop();
	journal_query(
		"UPDATE processes SET closed_at = closed_at - 2 * 86400000 WHERE id = 'stale'");
	server_start_again();
	box_start("p", "head -c 12M /dev/zero; sleep 999");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 12 * MIB);
	wait_until(kept_bytes("p") <= 5 * MIB);
	assert_text(api_get(PROCESS("fresh") "/output")->text, "fresh\n");
	assert_number(kept_bytes("stale"), 0);
}

E2E(retention, small_fresh_logs_go_too_when_nothing_else_is_left)
{
	server_start("--log-total-bytes", "1M");
	box_create();
	write_log("older", "head -c 600K /dev/zero");
	write_log("newer", "head -c 600K /dev/zero");
	wait_until(kept_bytes("older") == 0);
	assert_number(kept_bytes("newer"), 600 * KIB);
}
