/* The SSH host of a test: a real sshd on loopback, and a proxy in front of it that can misbehave.
 */
#pragma once

#include "tests/engines/engine.h"
#include "tests/support/sshd.h"

/* Options that reach `sshd` at `port`, with a known_hosts file that has it there. */
json_t *host_options(const struct sshd *sshd, int port);
/* Starts the server if need be, and makes these the default template's options. */
void host_use(json_t *options);
/* A path in the directory of the sandbox "box" there. */
const char *host_box_path(const struct sshd *sshd, const char *relative);
/* Creating a sandbox must fail with `mention`, and leave one that can be deleted, or none. */
struct reply *assert_refused(int status, const char *mention);

enum proxy_mode {
	PROXY_PASS,
	PROXY_REFUSE, /* closes each new connection */
	PROXY_GARBLE, /* closes it after SSH has begun */
	PROXY_IGNORE, /* keeps it open, and says nothing */
};

/* Returns its port. */
int proxy_start(int target_port);
void proxy_set_mode(enum proxy_mode mode);
/* These act on the connections that are open now. A mute one stays open. */
void proxy_cut(void);
void proxy_mute(bool to_host, bool from_host);
int proxy_connections(void);
