/* What a lot of output costs. */
#include "tests/bench/compare.h"
#include "tests/bench/footprint.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"
#include "tests/bench/source.h"
#include "tests/bench/wire.h"

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

#define ROUND_BYTES source_scaled(1024 * MIB)
#define FLOOD_BYTES (2048 * MIB)
#define FLOOD_GOAL_MIB 64

/* These follow sessions/store/. */
#define BLOB_BYTES (64 * KIB)
#define COMMIT_BYTES (2 * MIB)
#define PRAGMAS                                                                                    \
	"PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"   \
	"PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096"

static double store_through_sandbar(void)
{
	auto_free char *process = writer_start(ROUND_BYTES);
	settle_disk();
	return writer_run(process, ROUND_BYTES);
}

static sqlite3 *raw;

static void execute(const char *script)
{
	if (sqlite3_exec(raw, script, NULL, NULL, NULL) != SQLITE_OK)
		die("%s: %s", script, sqlite3_errmsg(raw));
}

static double store_in_raw_sqlite(void)
{
	sqlite3_stmt *insert;
	sqlite3_prepare_v2(raw, "INSERT INTO blobs VALUES (?)", -1, &insert, NULL);
	settle_disk();
	double start = now();
	for (size_t done = 0; done < ROUND_BYTES; done += COMMIT_BYTES) {
		execute("BEGIN");
		for (size_t at = done; at < done + COMMIT_BYTES; at += BLOB_BYTES) {
			sqlite3_bind_blob(insert, 1, source + at % SOURCE_BYTES, BLOB_BYTES,
					  SQLITE_STATIC);
			if (sqlite3_step(insert) != SQLITE_DONE)
				die("cannot insert: %s", sqlite3_errmsg(raw));
			sqlite3_reset(insert);
		}
		execute("COMMIT");
	}
	double seconds = now() - start;
	sqlite3_finalize(insert);
	return seconds;
}

void measure_store(void)
{
	source_prepare_noise();
	auto_free char *path = mem_printf("%s/raw.db", rig.directory);
	sqlite3_open(path, &raw);
	execute(PRAGMAS "; CREATE TABLE blobs (data BLOB)");
	execute(strcmp(rig.sync, "full") == 0 ? "PRAGMA synchronous = FULL"
					      : "PRAGMA synchronous = NORMAL");
	compare(&(struct comparison){.sandbar = store_through_sandbar,
				     .baseline = store_in_raw_sqlite,
				     .baseline_name = "raw SQLite",
				     .rounds = 3,
				     .bytes = ROUND_BYTES,
				     .goal = 0.8});
	sqlite3_close(raw);
}

void measure_flood(void)
{
	source_prepare_noise();
	auto_free char *process = writer_start(FLOOD_BYTES);
	auto_free char *follow = mem_printf("%s/output?follow=close", process);
	struct wire stalled_reader = wire_connect(rig.port);
	wire_get(&stalled_reader, follow, "", 200);
	double before = server_memory_mib("VmHWM:");
	double seconds = writer_run(process, FLOOD_BYTES);
	double peak = server_memory_mib("VmHWM:");
	wire_close(&stalled_reader);
	printf("  %zu MiB in %.1f s; %.1f MiB resident before\n", FLOOD_BYTES / MIB, seconds,
	       before);
	printf("  peak %.1f MiB; the goal of under %d MiB is %s\n", peak, FLOOD_GOAL_MIB,
	       verdict(peak < FLOOD_GOAL_MIB));
}
