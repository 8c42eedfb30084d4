#include "guest/remote/remote.h"

int remote_main(char **operands)
{
	return 1;
}
