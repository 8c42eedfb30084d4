/* Each end-to-end test gets a directory of its own, which is also its working directory. HOME,
 * SANDBAR_STATE and SANDBAR_LISTEN are set, so that every program it runs keeps to there.
 *
 * At the end, a server that still runs must stop cleanly, and no log may hold a sanitizer's report.
 * However the test ends, its programs and sandboxes are killed and its directory is removed. */
#pragma once

#include "tests/support/scratch.h"

/* Takes Criterion's options too. */
#define E2E(suite, name, ...)                                                                      \
	static void suite##_##name##_body(void);                                                   \
	Test(suite, name, .fini = fixture_clean, .timeout = 300, ##__VA_ARGS__)                    \
	{                                                                                          \
		fixture_begin();                                                                   \
		suite##_##name##_body();                                                           \
		fixture_check();                                                                   \
	}                                                                                          \
	static void suite##_##name##_body(void)

extern struct fixture {
	const char *root;
	const char *home;
	const char *state; /* it does not exist until a server makes it */
} fixture;

/* "sandbard", "sandbar" or "sandbar-guest". */
const char *binary_path(const char *name);
/* Such as "tests/clients/attach.mjs". */
const char *source_path(const char *relative);
/* Such as "token". */
const char *state_path(const char *relative);

/* Fails the test if `output` holds a sanitizer's report. */
void refuse_sanitizer_report(const char *origin, const struct buf *output);

/* For E2E only. */
void fixture_begin(void);
void fixture_check(void);
void fixture_clean(void);
