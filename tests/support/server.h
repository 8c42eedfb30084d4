/* The test's sandbard. */
#pragma once

#include "tests/support/scratch.h"

#include <sys/types.h>

/* In the test's directory: the standard error of all its servers. */
#define SERVER_LOG "sandbard.log"

extern struct test_server {
	pid_t pid; /* 0 unless the harness started it and it has not ended */
	int port;
	const char *url; /* with no slash at the end */
	const char *token;
} server;

/* server_start() or server_start("--sync", "full"). Returns once it accepts. Later servers of a
 * test get the first one's port. */
#define server_start(...) server_start_with((const char *const[]){"", ##__VA_ARGS__, NULL} + 1)
void server_start_with(const char *const *flags);
/* With the flags of last time. */
void server_start_again(void);
/* SIGKILL. */
void server_kill(void);
/* SIGKILL, and start again. */
void server_crash_and_restart(void);
/* SIGTERM. It must exit with 0. */
void server_stop(void);
/* For a server that was told to leave in another way. It must exit with 0. */
void server_wait_exit(void);
/* Points `server`, and so the other helpers, at a server that something else started. */
void server_discover(void);

const char *server_log(void);
/* The most memory that it has had resident. It means little under the sanitizers. */
size_t server_peak_memory(void);

#ifdef __SANITIZE_ADDRESS__
#define SANITIZED true
#else
/* scripts/test runs the plain build's tests on sanitized programs. */
#define SANITIZED (getenv("SANDBAR_SANITIZED") != NULL)
#endif
