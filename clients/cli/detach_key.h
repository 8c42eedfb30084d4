/* The key that leaves a terminal running. */
#pragma once

#include "clients/cli/command.h"

#define NO_DETACH_KEY (-1)

#define DETACH_KEY_OPTION                                                                          \
	{                                                                                          \
		"detach-key", 0, "KEY",                                                            \
			"leaves a terminal running: ctrl-] (the default), ctrl-X or none"          \
	}

/* What that option says: a control character, or NO_DETACH_KEY. */
int detach_key_option(const struct arguments *arguments);
/* How many bytes of `input` come before the key; `length` if it is not there. */
size_t detach_key_find(int key, const uint8_t *input, size_t length);
