/* The fixtures that record.py has made of each release. */
#pragma once

/* Unpacks each release's state directory in turn, and calls `check` with its folder. */
void each_release(void (*check)(const char *folder));
/* Starts today's server on it, with retention that spares what is old. */
#define release_start(...)                                                                         \
	server_start("--log-age", "36500d", "--audit-age", "36500d", ##__VA_ARGS__)
