/* What a lot of output costs. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/footprint.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"
#include "tests/support/random.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NOISE_BYTES (32 * MIB)
#define ROUND_BYTES (512 * MIB)
#define FLOOD_BYTES (2048 * MIB)
#define FLOOD_GOAL_MIB 64

/* These follow sessions/store/. */
#define BLOB_BYTES (64 * KIB)
#define COMMIT_BYTES (2 * MIB)
#define PRAGMAS                                                                                    \
	"PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;"   \
	"PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096;"       \
	"PRAGMA synchronous = NORMAL"

static uint8_t noise[NOISE_BYTES];

static void prepare_noise(void)
{
	random_fill(&(struct random){1}, noise, sizeof noise);
	auto_free char *path = mem_printf("%s/noise", rig.workspace);
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	if (fd < 0 || fd_write_all(fd, noise, sizeof noise) < 0)
		die("cannot write %s", path);
}

/* Returns the path of a process that is ready to write. The caller frees it. */
static char *start_writer(size_t bytes)
{
	auto_free char *request = mem_printf(
		"{\"stdin\": true, \"command\": \"read; cat $(yes noise | head -n %zu)\"}",
		bytes / NOISE_BYTES);
	return mem_printf(BOX "/processes/%s",
			  json_get_text(rig_call("POST", BOX "/processes", request), "id", ""));
}

/* Lets it write, and returns the seconds until its exit, and so all its output, is committed. */
static double run_writer(const char *process, size_t bytes)
{
	auto_free char *release = mem_printf("%s/input?close=true", process);
	auto_free char *wait = mem_printf("%s/output?stream=stderr&follow=exit", process);
	double start = now();
	rig_call("POST", release, "");
	rig_call("GET", wait, NULL);
	double seconds = now() - start;
	if (json_get_int(rig_call("GET", process, NULL), "stdout_bytes", 0) != (int64_t)bytes)
		die("the log does not have %zu bytes", bytes);
	return seconds;
}

/* Neither side's round pays for the writes that the one before left to the kernel. */
static void settle_disk(void)
{
	auto_fd int fd = open(rig.directory, O_RDONLY | O_CLOEXEC);
	syncfs(fd);
}

static double store_through_sandbar(void)
{
	auto_free char *process = start_writer(ROUND_BYTES);
	settle_disk();
	return run_writer(process, ROUND_BYTES);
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
			sqlite3_bind_blob(insert, 1, noise + at % NOISE_BYTES, BLOB_BYTES,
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

void measure_output(void)
{
	prepare_noise();
	auto_free char *path = mem_printf("%s/raw.db", rig.directory);
	sqlite3_open(path, &raw);
	execute(PRAGMAS "; CREATE TABLE blobs (data BLOB)");
	compare(&(struct comparison){.sandbar = store_through_sandbar,
				     .baseline = store_in_raw_sqlite,
				     .baseline_name = "raw SQLite",
				     .rounds = 5,
				     .bytes = ROUND_BYTES,
				     .goal = 0.6});
	sqlite3_close(raw);
}

/* Follows the log, and reads no more than the reply's status. */
static int open_stalled_reader(const char *process)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_port = htons(rig.port),
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	auto_free char *request =
		mem_printf("GET %s/output?follow=close HTTP/1.1\r\nHost: 127.0.0.1\r\n"
			   "Authorization: Bearer %s\r\n\r\n",
			   process, rig.token);
	char status[] = "HTTP/1.1 ???";
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	    fd_write_all(fd, request, strlen(request)) < 0 ||
	    recv(fd, status, strlen(status), MSG_WAITALL) < 0 ||
	    strcmp(status, "HTTP/1.1 200") != 0)
		die("cannot follow the log: %s", status);
	return fd;
}

void measure_flood(void)
{
	prepare_noise();
	auto_free char *process = start_writer(FLOOD_BYTES);
	int reader = open_stalled_reader(process);
	double before = server_memory_mib("VmHWM:");
	double seconds = run_writer(process, FLOOD_BYTES);
	double peak = server_memory_mib("VmHWM:");
	close(reader);
	printf("  %zu MiB in %.1f s; %.1f MiB resident before\n", FLOOD_BYTES / MIB, seconds,
	       before);
	printf("  peak %.1f MiB; the goal of under %d MiB is %s\n", peak, FLOOD_GOAL_MIB,
	       verdict(peak < FLOOD_GOAL_MIB));
}
