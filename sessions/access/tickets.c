/* Tickets let a browser, which can set no header on a WebSocket, attach to one process. */
#include "sessions/access/codes.h"
#include "sessions/handlers.h"
#include "sessions/process.h"

static struct codes tickets = {
	.member = "ticket",
	.life_ms = 30000,
	.token_max = 64,
	.tenant_max = 256,
	.total_max = 16384,
	.refusal = "too many tickets are unused; ask for one only to use it",
};

void create_ticket(struct call *call)
{
	const struct sandbox_row *sandbox = &call->sandbox->row;
	codes_issue(&tickets, call,
		    json_pack("{s:s, s:s, s:s}", "sandbox", sandbox->id, "sandbox_uid",
			      sandbox->uid, "process", call->process->row.id));
}

int access_redeem_ticket(const char *text, const char *sandbox, const char *process,
			 struct caller *caller, char sandbox_uid[ID_SIZE], struct error *err)
{
	struct caller maker;
	auto_json json_t *ticket = codes_redeem(&tickets, text, &maker);
	if (ticket == NULL || !json_text_is(ticket, "sandbox", sandbox) ||
	    !json_text_is(ticket, "process", process))
		return fail(
			err, E_UNAUTHORIZED,
			"this ticket is used, expired or for another process; ask for a new one");
	*caller = maker;
	text_copy(sandbox_uid, ID_SIZE, json_get_text(ticket, "sandbox_uid", ""));
	return 0;
}
