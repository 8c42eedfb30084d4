/* sandbard's command line. docs/server.md lists the flags. */
#pragma once

#include "base/error.h"
#include "sessions/sessions.h"

struct text_list {
	const char **items;
	size_t count;
};

struct flags {
	/* Those members that are a flag as it is given. */
	struct sessions_settings sessions;

	const char *listen;
	const char *state;
	const char *sync;
	const char *log_level;
	const char *guest;
	const char *upstream_proxy;
	struct text_list egress_authorities;
	const char *tls_cert;
	const char *tls_key;
	bool allow_clear_text;
	bool no_auth;
	bool help;
	bool man;
	bool version;
	struct text_list allowed_hosts;
	struct text_list allowed_origins;
	uint64_t first_uid;
	uint64_t uid_count;
	uint64_t connections_max;
	uint64_t header_bytes_max;
	uint64_t json_bytes_max;
	uint64_t json_depth_max;
	uint64_t json_values_max;
	uint64_t json_total_bytes_max;
	uint64_t read_timeout_ms;
	uint64_t idle_timeout_ms;
	uint64_t ping_interval_ms;
};

/* Set once, by flags_parse. */
extern struct flags flags;

int flags_parse(int argc, char **argv, struct error *err);
/* Appends those that a server with the defaults would lose data without, each after a space. */
void flags_append_protective(struct buf *out);
void flags_print_help(void);
void flags_print_manual(void);
