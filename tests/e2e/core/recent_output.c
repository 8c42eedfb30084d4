/* What the server caches of a log that is being read agrees with the journal. */
#include "tests/support/e2e.h"
#include "tests/support/known.h"

#define OUTPUT PROCESS("p") "/output"

/* Runs the command as "p", which has had a reader before it writes, and which stays active. */
static void write_after_a_read(const char *command, int64_t bytes)
{
	box_create();
	known_file_create(box_path("workspace/known"), 400 * KIB);
	box_start("p", text(GATE("go") "; %s; sleep 999", command));
	assert_status(api_get(OUTPUT), 200);
	box_open_gate("go");
	wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == bytes);
}

E2E(recent_output, any_range_of_any_stream_is_the_same_after_a_restart)
{
	server_start();
	write_after_a_read("for n in 1 70000 5 3000 130000; do head -c $n known; "
			   "tail -c $n known >&2; done",
			   2 * 203006);
	static const char *const streams[] = {"", "&stream=stdout", "&stream=stderr"};
	struct random random = {5};
	const char *paths[45];
	struct reply *cached[COUNT(paths)];
	for (size_t i = 0; i < COUNT(paths); i++) {
		size_t offset = i < COUNT(streams) ? 0 : random_below(&random, 203006);
		size_t limit = i < COUNT(streams) ? MIB : 1 + random_below(&random, 100000);
		paths[i] = text(OUTPUT "?offset=%zu&limit=%zu%s", offset, limit,
				streams[i % COUNT(streams)]);
		cached[i] = assert_status(api_get("%s", paths[i]), 200);
	}
	server_stop();
	server_start_again();
	for (size_t i = 0; i < COUNT(paths); i++) {
		const struct buf *stored = &api_get("%s", paths[i])->body;
		assert_number(cached[i]->body.length, stored->length);
		require(memcmp(cached[i]->body.data, stored->data, stored->length) == 0, "%s",
			paths[i]);
	}
}

E2E(recent_output, what_retention_dropped_is_gone)
{
	server_start("--log-bytes", "100K");
	write_after_a_read("cat known", 400 * KIB);
	assert_error(api_get(OUTPUT "?offset=200000"), 410, "gone", "retention");
	struct reply *tail = api_get(OUTPUT "?offset=-1000");
	assert_known(tail->body.data, 400 * KIB - 1000, 1000);
}
