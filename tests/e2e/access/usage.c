/* A tenant's stored output, which the journal sums as processes end and logs go. */
#include "tests/e2e/access/helpers.h"

static int64_t log_bytes(void)
{
	return int_of(api_get("/v1/tenants/default"), "usage.log_bytes");
}

E2E(access_usage, counts_running_and_past_processes_until_their_logs_go)
{
	server_start();
	assert_status(send_json("PUT", "/v1/tenants/default", "{}"), 201);
	box_create();
	box_start("running", "printf open; " GATE("never"));
	box_wait_output("running", "open");
	box_run("head -c 1000 /dev/zero");
	box_run("head -c 200 /dev/zero >&2");
	wait_until(json_array_size(json_of(api_get(BOX "/processes?active=true"), "items")) == 1);
	assert_number(log_bytes(), 1204);

	server_stop();
	server_start("--log-age", "1ms");
	wait_until(log_bytes() == 4);
}
