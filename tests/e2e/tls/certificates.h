/* Certificates for the test's server, made by the openssl command in the test's directory. */
#pragma once

#include "tests/support/cli.h"

#define LOCAL_NAMES "DNS:localhost,IP:127.0.0.1"
#define TLS_FLAGS "--tls-cert", "server.pem", "--tls-key", "server.key"

/* Writes NAME.pem and NAME.key. */
void make_authority(const char *name);
/* The same, signed by `authority`. With negative `days`, it has expired. */
void make_certificate(const char *name, const char *authority, const char *hosts, int days);
/* Makes "ca" and "server", and tells curl, node and the CLI to trust the first. */
void prepare_certificates(void);
/* Points the CLI at the server, and sets $AUTH to its header for curl. */
void use_tls_server(void);

#define tls_server_start(...)                                                                      \
	(prepare_certificates(), server_start(TLS_FLAGS, ##__VA_ARGS__), use_tls_server())
/* The output of shell text that must succeed, where "$0" is the sandbar command. */
const char *shell_output(const char *script);
