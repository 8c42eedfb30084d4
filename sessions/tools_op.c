#include "sessions/handlers.h"

void list_tools(struct call *call)
{
	call_succeed_page(call, json_array(), 0);
}
