/* host.py, and a sandbox "box" that has a secret for it. */
#pragma once

#include "tests/e2e/network/origin.h"
#include "tests/support/cli.h"

/* With characters that URLs escape. */
#define TOKEN "tok_9fQ2+xL7/mZ4pV1sK8=="
#define MASKED "************************"
#define SECRET "/v1/secrets/api"
#define CLIENT "python3 client.py "

/* Returns "ADDRESS:PORT". Its certificate is cert.pem, which is for OUTSIDE and localhost. */
const char *host_start(const char *address);
/* What the hosts were asked. */
const char *host_log(void);
/* Sets the secret "api" for OUTSIDE, with the placeholder API_KEY. `rules` is JSON, or NULL. */
struct reply *secret_put(const char *value, const char *rules);
/* The box may reach `target` and 127.0.0.3, has client.py, and has `target` in $TARGET and as a URL
 * in $URL. */
void box_create_for(const char *target, bool with_secret);
/* All of it: a host, a server that trusts it, the secret and the box. Returns the host. */
const char *begin_with_secret(void);
