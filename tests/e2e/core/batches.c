/* A flood has two batches with the writer at a time. */
#include "tests/support/e2e.h"
#include "tests/support/journal.h"
#include "tests/support/known.h"

#define LOG_BYTES (24 * MIB)
#define REFUSED_OFFSET "16000000"

E2E(batches, none_is_stored_after_one_that_failed)
{
	server_start();
	box_create();
	known_file_create(box_path("workspace/known"), LOG_BYTES);
	/* The refusal is slow, so that the next batch fills meanwhile. */
	journal_query("CREATE TRIGGER refuse BEFORE INSERT ON chunks WHEN " REFUSED_OFFSET
		      " - new.log_offset BETWEEN 0 AND new.size - 1 BEGIN"
		      " SELECT RAISE(ABORT, 'refused') WHERE length(randomblob(30000000)); END");
	box_start("p", "cat known");
	wait_until(strstr(server_log(), "output_not_stored") != NULL);
	/* This commits after whatever the writer still had. */
	sandbox_create("other");
	sandbox_run("other", "head -c 100000 /dev/zero");
	assert_number(
		journal_query("SELECT count(*) FROM chunks WHERE log_offset > " REFUSED_OFFSET), 0);

	journal_query("DROP TRIGGER refuse");
	assert_number(int_of(box_wait("p"), "output_bytes"), LOG_BYTES);
	struct reply *log = api_get(PROCESS("p") "/output");
	assert_number(log->body.length, LOG_BYTES);
	assert_known(log->body.data, 0, LOG_BYTES);
	require(bool_of(api_get("/v1/events/verify"), "ok"));
}
