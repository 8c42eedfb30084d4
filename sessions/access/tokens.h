/* Tokens. All of them are in memory, as hashes. */
#pragma once

#include "sessions/access/access.h"
#include "sessions/store/access_rows.h"

#define TOKEN_PREFIX "sbr_"
#define TOKEN_ID_PREFIX "t-"
#define TOKEN_TEXT_SIZE 128

struct token {
	struct token_row row;
	bool revoked; /* and its row is not yet deleted */
	LIST_HEAD(, access_watch) watches;
	TAILQ_ENTRY(token) entry;
};

/* The one in the state directory. It has no row in the journal, and only token_find gives it. */
extern struct token server_token;

/* For start-up: before the sandboxes run, and when the server leaves. */
void tokens_load(struct db *db);
void tokens_stop(void);

struct token *token_add(const struct token_row *row);
struct token *token_find(const char *id);
/* Oldest first. */
struct token *token_first(void);
struct token *token_next(const struct token *token);
/* Refuses it from now on, and ends what is open with it. */
void token_revoke(struct token *token);
/* Frees a revoked token whose row is gone. Safe if there is none with this id. */
void token_forget(const char *id);
/* Ends what is open with it. */
void token_end_uses(struct token *token, const struct error *err);

/* New random text, for a token with this id. */
void token_make_text(const char *id, char text[TOKEN_TEXT_SIZE]);
void token_hash(const char *text, char hash[TOKEN_HASH_SIZE]);
/* Fails if it has expired or is revoked. */
int token_check(const struct token *token, struct error *err);
