/* A login carries a token to a browser, whose URL then holds only a code. It grants nothing by
 * itself. */
#include "sessions/access/codes.h"
#include "sessions/handlers.h"

static struct codes logins = {
	.member = "code",
	.life_ms = 120000,
	.token_max = 16,
	.tenant_max = 64,
	.total_max = 4096,
	.refusal = "too many logins are unused; use one, or wait",
};

void create_login(struct call *call)
{
	codes_issue(&logins, call, json_incref(call->args));
}

void redeem_login(struct call *call)
{
	struct caller maker;
	call->shown_once = codes_redeem(&logins, json_get_text(call->args, "code", ""), &maker);
	if (call->shown_once != NULL)
		call_succeed(call, json_object());
	else
		call_refuse(call, E_UNAUTHORIZED,
			    "this link is used or has expired; `sandbar ui` makes a new one");
}
