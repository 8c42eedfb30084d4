/* What the guest's link leads to, without running a program or touching a file. */
#include "guest/calls/methods.h"
#include "guest/pod/door.h"
#include "guest/processes/freeze.h"
#include "guest/processes/keeper_pool.h"
#include "guest/processes/output.h"
#include "guest/processes/process.h"
#include "tests/fuzz/fuzz.h"

static void echo(struct call *call)
{
	call_consume(call, call_send_data(call, call->body.data, call->body.length));
	if (call->body_ended && call->body.length == 0)
		call_succeed(call, json_object());
}

static void release(struct call *call)
{
	free(call->state);
}

/* "echo" sends its body back, and "done" succeeds at once. */
int method_start(const char *name, struct call *call, struct error *err)
{
	static const struct call_handler handler = {echo, release};
	if (strcmp(name, "done") == 0) {
		call_succeed(call, json_object());
	} else if (strcmp(name, "echo") == 0) {
		call_send_head(call, "{}", 2);
		call_continue(call, &handler, mem_alloc(1));
	} else {
		return fail(err, E_UNSUPPORTED, "no method %s", name);
	}
	return 0;
}

int process_start(uint32_t channel, json_t *request, struct error *err)
{
	CHECK(channel != 0 && json_is_object(request));
	return 0;
}

int process_acknowledge(uint32_t channel, uint64_t sequence, struct error *err)
{
	CHECK(channel != 0);
	return 0;
}

/* clang-format off */
int door_answer(int door) { return -1; }
void processes_announce(void) {}
void processes_stop(void) {}
void keeper_pool_prepare(void) {}
void outputs_set_window(uint64_t bytes) {}
void outputs_rewind(void) {}
void freeze_end(void) {}
void freeze_end_unless_kept(void) {}
/* clang-format on */
