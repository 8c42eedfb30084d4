/* Who a caller is. This is for the protocols; what a caller may do is decided when it calls an
 * operation. docs/access.md has the rules. */
#pragma once

#include "sessions/call.h"

#include <sys/queue.h>

/* The id of the operator's token in the state directory. */
#define SERVER_TOKEN_ID "server"

struct credentials {
	const char *token;  /* its text; optional */
	const char *tenant; /* the one that the caller names; optional */
	bool trusted;       /* the peer is the server's owner, and needs no token */
};

/* No credentials give an anonymous caller. Wrong ones fail. */
int access_identify(const struct credentials *credentials, struct caller *caller,
		    struct error *err);
/* Uses up a ticket, which must be for this process. Gives the uid of its sandbox too. */
int access_redeem_ticket(const char *text, const char *sandbox, const char *process,
			 struct caller *caller, char sandbox_uid[ID_SIZE], struct error *err);
/* Counts a request against the tenant's rate, and marks the caller so that the calls which the
 * request makes are not counted. Without this, each call counts. */
int access_count_request(struct caller *caller, const char *operation, struct error *err);

/* `text` within the caller's tenant, role and sandbox, so that callers with different rights never
 * share a key or a memo. The caller frees it. */
char *access_scoped_name(const struct caller *caller, const char *text);

/* Calls end by themselves when their token is revoked or expires. This is for what stays open with
 * no call. A zeroed watch is idle. */
struct access_watch {
	void (*ended)(struct access_watch *watch, const struct error *err);
	LIST_ENTRY(access_watch) entry;
};

/* Fails if the token has ended already. Otherwise `ended` runs at most once, with the watch idle.
 */
int access_watch_start(struct access_watch *watch, const struct caller *caller,
		       void (*ended)(struct access_watch *watch, const struct error *err),
		       struct error *err);
void access_watch_stop(struct access_watch *watch);

/* Keeps the text where the operator finds it. It may block. */
typedef int server_token_save_fn(const char *text, struct error *err);
/* For start-up. With NULL for `text`, it makes a token and saves it. */
int access_set_server_token(const char *text, server_token_save_fn *save, struct error *err);
