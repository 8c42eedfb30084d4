/* Writes and syncs that fail. */
#include "tests/e2e/faults/disk.h"
#include "tests/support/journal.h"

#include <unistd.h>

#define BYTES (2 * MIB)

/* "p" has written a part, which is synced. It writes the rest at the gate "go". */
static void start_halfway(size_t bytes)
{
	box_create();
	box_create_known(bytes);
	box_start("p", "{ head -c 300K; " GATE("go") "; cat; } <known; touch written");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == 300 * KIB);
}

static void start_on_simulated_disk(const char *sync)
{
	disk_simulate();
	server_start("--sync", sync);
	start_halfway(BYTES);
	disk_settle();
}

/* With the guest gone, only what is on the disk counts. */
static void assert_all_is_on_disk(void)
{
	assert_whole_log("p", BYTES);
	disk_settle();
	server_kill();
	box_kill();
	disk_cut_power(NULL);
	server_start_again();
	assert_whole_log("p", BYTES);
	assert_journal_intact();
}

static struct reply *try_to_run(void)
{
	return api_post(BOX "/processes", "{s:s, s:s, s:i}", "id", "q", "command",
			"echo >>runs; wc -l <runs", "wait_ms", PATIENCE_MS);
}

E2E(failing_disk, output_waits_and_changes_are_refused_until_writes_work_again)
{
	start_on_simulated_disk("normal");
	disk_set(DISK_FAIL_WRITES);
	box_open_gate("go");
	wait_until(strstr(server_log(), "output_not_stored") != NULL);
	assert_error(try_to_run(), 503, "unavailable", "disk failed (Input/output error)");
	assert_error(api_post("/v1/sandboxes", "{s:s}", "id", "new"), 503, "unavailable", "disk");
	assert_number(api_get(PROCESS("p") "/output")->body.length, 300 * KIB);
	assert_no_spin(server.pid);

	disk_unset(DISK_FAIL_WRITES);
	assert_text(text_of(assert_status(try_to_run(), 201), "stdout"), "1\n");
	wait_until(api_get("/v1/sandboxes/new")->status == 404);
	assert_all_is_on_disk();
}

E2E(failing_disk, short_writes_are_completed)
{
	start_on_simulated_disk("normal");
	disk_set(DISK_SHORT_WRITES);
	box_open_gate("go");
	box_wait("p");
	server_stop();
	struct disk_history history = disk_history();
	disk_assert_complete(&history);
	server_start_again();
	assert_all_is_on_disk();
}

E2E(failing_disk, a_limit_on_file_size_only_makes_output_wait)
{
	server_start();
	start_halfway(BYTES);
	set_limit(server.pid, RLIMIT_FSIZE, 200 * KIB + 1);
	box_open_gate("go");
	wait_until(strstr(server_log(), "File too large") != NULL);
	set_limit(server.pid, RLIMIT_FSIZE, RLIM_INFINITY);
	assert_whole_log("p", BYTES);
	assert_journal_intact();
}

E2E(failing_disk, a_spool_that_takes_half_a_write_loses_nothing)
{
	server_start();
	start_halfway(8 * MIB);
	set_limit(box_guest_pid(), RLIMIT_FSIZE, MIB + 1000);
	server_kill();
	box_open_gate("go");
	assert_no_spin(box_guest_pid());
	require(access(box_path("workspace/written"), F_OK) < 0);
	server_start_again();
	assert_whole_log("p", 8 * MIB);
}

static void fail_a_sync_of_the_wal(const char *sync)
{
	start_on_simulated_disk(sync);
	disk_set(DISK_FAIL_WAL_SYNC);
	box_open_gate("go");
	server_wait_failure();
	assert_contains(server_log(), "journal_sync_failed");
}

E2E(failing_disk, the_guest_has_all_that_a_failed_sync_dropped)
{
	fail_a_sync_of_the_wal("normal");
	disk_cut_power(NULL);
	server_start_again();
	assert_all_is_on_disk();
}

/* It reads them from the kernel's cache, and a sync of its own would not write them. */
E2E(failing_disk, the_next_server_does_not_build_on_pages_that_a_failed_sync_dropped)
{
	fail_a_sync_of_the_wal("normal");
	server_start_again();
	assert_all_is_on_disk();
}

E2E(failing_disk, nor_does_it_with_full_sync)
{
	fail_a_sync_of_the_wal("full");
	server_start_again();
	assert_all_is_on_disk();
}

E2E(failing_disk, a_failed_sync_of_the_database_loses_nothing)
{
	start_on_simulated_disk("normal");
	sandbox_create("other");
	disk_set(DISK_FAIL_DB_SYNC);
	assert_error(api_delete("/v1/sandboxes/other?purge=true"), 503, "unavailable", "");
	server_wait_failure();
	server_start_again();
	box_open_gate("go");
	wait_until(journal_query("SELECT purge FROM former_sandboxes") == 2);
	assert_all_is_on_disk();
}

E2E(failing_disk, a_server_does_not_start_on_a_wal_that_it_cannot_sync)
{
	fail_a_sync_of_the_wal("normal");
	disk_set(DISK_FAIL_WAL_SYNC);
	assert_contains(assert_exit(program_run(binary_path("sandbard")), 1)->err, "disk");
	server_start_again();
	assert_all_is_on_disk();
}

/* SQLite's own fault before 3.51.3: the checkpoint takes the new WAL's frames for copied. */
E2E(wal, does_not_start_over_under_a_checkpoint)
{
	start_on_simulated_disk("normal");
	disk_set(DISK_HOLD_CHECKPOINT);
	assert_number(journal_query("PRAGMA wal_checkpoint"), 0);
	wait_until(access(DISK_CHECKPOINT_HELD, F_OK) == 0);
	box_run(":");
	disk_unset(DISK_HOLD_CHECKPOINT);
	box_open_gate("go");
	box_wait("p");
	server_stop();
	server_start_again();
	assert_whole_log("p", BYTES);
	assert_journal_intact();
}
