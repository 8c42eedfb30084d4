#include "guest/vm/vm.h"

int vm_init_main(char **operands)
{
	return 1;
}
