/* The servers of origin.py, on the host or in the sandbox "box". */
#pragma once

#include "tests/support/e2e.h"

/* Loopback, but not the address that a sandbox takes for its own. */
#define OUTSIDE "127.0.0.2"

struct origin {
	int http, tls, tcp, proxy;
};

/* Serves the test's directory. */
struct origin origin_outside(const char *address);
/* Serves /workspace. */
struct origin origin_inside(void);
/* Starts the server, and creates the box with these rules. */
#define box_allowing(...) box_allowing_list(LIST(__VA_ARGS__))
void box_allowing_list(const char *const *rules);
