#include "sessions/handlers.h"

void get_screen(struct call *call)
{
	call_refuse(call, E_UNSUPPORTED, "not built yet");
}
