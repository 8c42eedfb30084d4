#include "sessions/handlers.h"
#include "sessions/screen/replay.h"

#define RENDERERS_MAX 4
#define SETTLE_MS 2000

/* The calls that are drawing. A sandbox has one at a time, so that it cannot crowd out others. */
static struct call *drawing[RENDERERS_MAX];
static struct waiters queue = TAILQ_HEAD_INITIALIZER(queue);

struct request {
	uint64_t sequence; /* of the last event that had arrived when it was made */
	struct call **slot;
};

static void reply(struct call *call, json_t *screen)
{
	json_t *result = json_copy(screen);
	if (!json_get_bool(call->args, "repaint"))
		json_object_del(result, "repaint");
	call_succeed(call, result);
}

static void on_drawn(void *context, const struct replay_result *result)
{
	struct call *call = context;
	*((struct request *)call->state)->slot = NULL;
	waiters_wake(&queue);
	/* A checkpoint with no screen makes the next call start after the output that failed. */
	if (result->err == NULL || result->log_is_to_blame)
		screen_cache_put(call->process, result->drawn);
	if (call_give_up(call))
		return;
	if (result->err != NULL)
		call_fail(call, result->err);
	else
		reply(call, result->drawn.screen);
}

static struct call **free_slot(const struct sandbox *sandbox)
{
	struct call **slot = NULL;
	for (size_t i = 0; i < RENDERERS_MAX; i++)
		if (drawing[i] == NULL)
			slot = &drawing[i];
		else if (drawing[i]->sandbox == sandbox)
			return NULL;
	return slot;
}

static void draw(struct call *call)
{
	struct request *request = call->state;
	const struct process_row *row = &call->process->row;
	if (call_give_up(call))
		return;
	struct checkpoint last = screen_cache_get(call->process);
	uint64_t size = log_offset(row->status.size, STREAM_BOTH);
	request->slot = free_slot(call->sandbox);
	if (last.screen != NULL && last.sequence >= request->sequence) {
		reply(call, last.screen);
	} else if (row->gap.from < row->gap.to && row->gap.to >= size) {
		call_refuse(call, E_GONE, "retention has dropped the output of process \"%s\"",
			    row->id);
	} else if (request->slot == NULL) {
		call_wait(call, &queue, draw);
	} else {
		*request->slot = call;
		replay_start(call->process, last, on_drawn, call);
	}
}

/* So that the screen has its size, and shows a resize that was just made. */
static void await_commit(struct call *call)
{
	struct request *request = call->state;
	const struct process_status *status = &call->process->row.status;
	if (call_give_up(call))
		return;
	if (!call->expired &&
	    (status->state == PROCESS_STARTING || status->sequence < request->sequence)) {
		call_wait(call, &call->process->waiters, await_commit);
		return;
	}
	call_clear_deadline(call);
	request->sequence = status->sequence;
	draw(call);
}

void get_screen(struct call *call)
{
	const struct process *process = call->process;
	if (!json_get_bool(process->row.note, "tty")) {
		call_refuse(call, E_CONFLICT,
			    "process \"%s\" has no terminal; read its output, or start it with tty",
			    process->row.id);
		return;
	}
	struct request *request = call_new_state(call, sizeof *request);
	request->sequence = process->received.sequence;
	call_set_deadline(call, SETTLE_MS);
	await_commit(call);
}
