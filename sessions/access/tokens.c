#include "sessions/access/tokens.h"

#include "base/clock.h"
#include "sessions/sandbox.h"
#include "sessions/store/store.h"
#include "sessions/wall_clock.h"

#include <openssl/sha.h>
#include <string.h>
#include <sys/param.h>

#define SECRET_DIGITS 48
/* The longest pause is for a clock that jumps, as it does when a laptop wakes. */
#define REVIEW_PAUSE_MIN_MS 50
#define REVIEW_PAUSE_MAX_MS 5000
/* Meanwhile its holder is told that it has expired, and not that it is unknown. */
#define EXPIRED_KEPT_MS (INT64_C(24) * 60 * 60 * 1000)

struct token server_token = {
	.row.caller = {.role = ROLE_OPERATOR, .tenant = TENANT_DEFAULT, .token = SERVER_TOKEN_ID}};

static TAILQ_HEAD(, token) tokens = TAILQ_HEAD_INITIALIZER(tokens);
static struct map tokens_by_id;
static struct timer *review_timer;

struct token *token_find(const char *id)
{
	return strcmp(id, SERVER_TOKEN_ID) == 0 ? &server_token
						: map_get(&tokens_by_id, TEXT_KEY(id));
}

struct token *token_first(void)
{
	return TAILQ_FIRST(&tokens);
}

struct token *token_next(const struct token *token)
{
	return TAILQ_NEXT(token, entry);
}

void token_make_text(const char *id, char text[TOKEN_TEXT_SIZE])
{
	char secret[ID_SIZE];
	id_random(secret, "", SECRET_DIGITS);
	snprintf(text, TOKEN_TEXT_SIZE, TOKEN_PREFIX "%.32s%s%s", id, id[0] != '\0' ? "_" : "",
		 secret);
}

/* The text is long and random, so a slow hash would add nothing. */
void token_hash(const char *text, char hash[TOKEN_HASH_SIZE])
{
	unsigned char bytes[SHA256_DIGEST_LENGTH];
	SHA256((const unsigned char *)text, strlen(text), bytes);
	hex_encode(hash, bytes, sizeof bytes);
}

int token_check(const struct token *token, struct error *err)
{
	char time[TIME_TEXT_SIZE];
	if (token->revoked)
		return fail(err, E_UNAUTHORIZED,
			    "this token was revoked; ask an admin for another");
	if (token->row.expires_at != 0 && token->row.expires_at <= clock_wall_ms())
		return fail(err, E_UNAUTHORIZED,
			    "this token expired at %s; ask an admin for another",
			    clock_format(token->row.expires_at, time));
	return 0;
}

/* Watches */

int access_watch_start(struct access_watch *watch, const struct caller *caller,
		       void (*ended)(struct access_watch *watch, const struct error *err),
		       struct error *err)
{
	if (caller->token[0] == '\0')
		return 0;
	struct token *token = token_find(caller->token);
	if (token == NULL || token->row.caller.rotation != caller->rotation)
		return token_check(&(struct token){.revoked = true}, err);
	if (token_check(token, err) < 0)
		return -1;
	watch->ended = ended;
	LIST_INSERT_HEAD(&token->watches, watch, entry);
	return 0;
}

void access_watch_stop(struct access_watch *watch)
{
	if (watch->ended != NULL)
		LIST_REMOVE(watch, entry);
	watch->ended = NULL;
}

void token_end_uses(struct token *token, const struct error *err)
{
	while (!LIST_EMPTY(&token->watches)) {
		struct access_watch *watch = LIST_FIRST(&token->watches);
		struct access_watch was = *watch;
		access_watch_stop(watch);
		was.ended(watch, err);
	}
}

/* The end of a token */

void token_revoke(struct token *token)
{
	struct error err;
	token->revoked = true;
	token_check(token, &err);
	token_end_uses(token, &err);
}

void token_forget(const char *id)
{
	struct token *token = map_get(&tokens_by_id, TEXT_KEY(id));
	if (token == NULL)
		return;
	map_remove(&tokens_by_id, TEXT_KEY(id));
	TAILQ_REMOVE(&tokens, token, entry);
	free(token);
}

static void delete_row(struct db *db, void *id)
{
	token_row_delete(db, id);
}

/* If that failed, the next server finds the token spent again. */
static void on_row_deleted(void *id, const struct error *err)
{
	token_forget(id);
	free(id);
}

static bool is_spent(const struct token *token, int64_t cutoff)
{
	const struct token_row *row = &token->row;
	if (row->expires_at != 0 && row->expires_at < cutoff)
		return true;
	return row->caller.sandbox_uid[0] != '\0' && LIST_EMPTY(&token->watches) &&
	       sandbox_find_by_uid(row->caller.sandbox_uid) == NULL;
}

static bool needs_review(const struct token *token)
{
	return token->row.expires_at != 0 || token->row.caller.sandbox_uid[0] != '\0';
}

static void review(void *context)
{
	int64_t now = clock_wall_ms();
	int64_t cutoff = wall_clock_cutoff(EXPIRED_KEPT_MS);
	int64_t pause = INT64_MAX;
	for (struct token *token = token_first(); token != NULL; token = token_next(token)) {
		if (token->revoked || !needs_review(token))
			continue;
		struct error err;
		int64_t left = token->row.expires_at - now;
		pause = MIN(pause, left > 0 ? MIN(left, REVIEW_PAUSE_MAX_MS) : REVIEW_PAUSE_MAX_MS);
		if (!LIST_EMPTY(&token->watches) && token_check(token, &err) < 0)
			token_end_uses(token, &err);
		if (is_spent(token, cutoff)) {
			token_revoke(token);
			store_write(delete_row, on_row_deleted,
				    mem_strdup(token->row.caller.token));
		}
	}
	if (pause != INT64_MAX)
		timer_start(review_timer, (uint64_t)MAX(pause, REVIEW_PAUSE_MIN_MS));
}

struct token *token_add(const struct token_row *row)
{
	struct token *token = mem_alloc(sizeof *token);
	token->row = *row;
	TAILQ_INSERT_TAIL(&tokens, token, entry);
	map_put(&tokens_by_id, TEXT_KEY(row->caller.token), token);
	if (review_timer != NULL && needs_review(token))
		timer_start(review_timer, 0);
	return token;
}

static void load_token(const struct token_row *row)
{
	token_add(row);
}

void tokens_load(struct db *db)
{
	review_timer = timer_new(review, NULL);
	token_rows_each(db, load_token);
}

void tokens_stop(void)
{
	timer_free(review_timer);
	review_timer = NULL;
}
