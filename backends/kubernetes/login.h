/* Where an API server is, and how to prove who we are. Unchanging, and shared among threads. */
#pragma once

#include "base/json.h"
#include "base/net/tls.h"

#include <stdatomic.h>

struct login {
	atomic_int references;
	char *host;
	int port;
	char *prefix;      /* of every path */
	char *server_name; /* in its certificate */
	SSL_CTX *tls;      /* NULL for http, as with `kubectl proxy` */
	struct buf headers;
	int64_t stale_at_ms; /* by the wall clock, which goes on while a laptop sleeps */
};

/* From what kubeconfig_read gives. It may run a credential plugin. */
struct login *login_new(const json_t *config, struct error *err);
/* Safe with NULL. */
void login_release(struct login **reference);

#define auto_login __attribute__((cleanup(login_release)))
