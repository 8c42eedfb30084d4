/* What can stand for a word of a synopsis. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>

struct typing {
	const char *lead;    /* as in "--option=", before each candidate */
	const char *start;   /* of the rest of the word */
	const char *sandbox; /* the command's first operand, or NULL */
};

/* Prints it if it fits what was typed. `meaning` is optional. */
void candidates_offer(const struct typing *typing, const char *word, const char *meaning);
/* `placeholder` is such as SANDBOX or FILE, or else choices such as "freeze|disk". */
void candidates_offer_for(const struct typing *typing, const char *placeholder);
