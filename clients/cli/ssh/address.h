/* ssh://[USER@]HOST[:PORT][/PATH/OF/sandbar] */
#pragma once

#include "base/error.h"

struct ssh_address {
	char *host;
	/* These are NULL if the URL leaves them out. */
	char *user;
	char *port;
	char *program; /* absolute, or starting with "~/" */
};

/* No part of the result can be taken for an option, nor by a shell for more than a word. */
int ssh_address_parse(struct ssh_address *address, const char *url, struct error *err);
/* Also after a failure. */
void ssh_address_free(struct ssh_address *address);
