/* The port's certificate. SIGHUP reads it again, for new connections. */
#pragma once

#include "base/error.h"

/* From then on the port speaks TLS. The names must stay valid. */
int certificate_load(const char *chain_file, const char *key_file, struct error *err);
bool certificate_is_loaded(void);
/* Whether there is a certificate, and it is for this host name. */
bool certificate_covers(const char *name);
/* In seconds since 1970. */
int64_t certificate_expiry(void);
/* The server's side of a new connection. */
struct tls *certificate_accept(void);
