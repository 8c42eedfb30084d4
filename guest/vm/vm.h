#pragma once

int vm_init_main(char **operands);
