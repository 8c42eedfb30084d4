/* The common part of the proxies that misbehave: one port on loopback, in front of another. */
#pragma once

#include <stdbool.h>

/* Both sockets block. */
struct proxied {
	int number; /* from 0, in the order of arrival */
	int client;
	int upstream;
};

/* Returns the port. Each connection gets `serve` on a thread of its own, and is closed after it.
 * `admit` is optional, and owns the connections for which it returns false. */
int proxy_port_open(int target_port, bool (*admit)(int client),
		    void (*serve)(const struct proxied *proxied));
/* So far, admitted or not. */
int proxy_port_connections(void);
