#include "sessions/handlers.h"

void list_sessions(struct call *call)
{
	call_refuse(call, E_UNSUPPORTED, "not built yet");
}

void get_session(struct call *call)
{
	call_refuse(call, E_UNSUPPORTED, "not built yet");
}

void delete_session(struct call *call)
{
	call_refuse(call, E_UNSUPPORTED, "not built yet");
}
