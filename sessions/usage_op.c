#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"

void get_usage(struct call *call)
{
	if (sandbox_takes_work(call->sandbox))
		running_guest_operation(call);
	else
		call_refuse(
			call, E_CONFLICT,
			"sandbox \"%s\" is not running, and asking for its usage does not wake it",
			call->sandbox->row.id);
}
