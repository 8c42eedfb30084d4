/* A real sshd on loopback, with keys, an account and a home directory of the test's own. */
#pragma once

#include "tests/support/scratch.h"

struct sshd {
	int port;
	const char *user;
	/* The account's home. Its shell is bash, which reads .bashrc there. */
	const char *home;
	const char *key;         /* the private key that it accepts */
	const char *host_key;    /* private too; each has a .pub beside it */
	const char *known_hosts; /* has its host key, under the name "box" */
	const char *config;      /* for ssh -F: host "box" is this server. Append to change it. */
	const char *log;
};

/* sshd_start() or sshd_start("MaxSessions 1"), with lines for sshd_config. Returns once it
 * accepts. Commands get the test's SANDBAR_STATE and SANDBAR_LISTEN, and /usr/bin:/bin as PATH. */
#define sshd_start(...)                                                                            \
	sshd_start_as(.settings = (const char *const[]){"", ##__VA_ARGS__, NULL} + 1)

struct sshd_options {
	const char *const *settings;
	const char *shell;
	/* Where the test runs as root, the account is an ordinary user rather than root too. */
	bool ordinary;
};

/* sshd_start_as(.ordinary = true) */
#define sshd_start_as(...) sshd_start_with((struct sshd_options){__VA_ARGS__})
struct sshd *sshd_start_with(struct sshd_options options);
/* How many logins it has accepted. */
int sshd_logins(const struct sshd *sshd);
