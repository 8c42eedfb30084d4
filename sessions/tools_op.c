#include "backends/mounts/toolchains.h"
#include "base/net/loop.h"
#include "sessions/handlers.h"
#include "sessions/sessions.h"

struct survey {
	json_t *items;
	struct error err;
};

static void look(void *context)
{
	struct survey *survey = ((struct call *)context)->state;
	survey->items =
		toolchains_list(&sessions_settings->backend, backends[0]->interior, &survey->err);
}

static void reply(void *context)
{
	struct call *call = context;
	struct survey *survey = call->state;
	if (survey->items != NULL)
		call_succeed_page(call, survey->items, 0);
	else
		call_fail(call, &survey->err);
}

void list_tools(struct call *call)
{
	call_new_state(call, sizeof(struct survey));
	loop_offload(look, reply, call);
}
