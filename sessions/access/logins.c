/* A login carries a token to a browser, whose URL then holds only a code that works once. It grants
 * nothing by itself, and is only in memory. */
#include "base/clock.h"
#include "base/map.h"
#include "sessions/access/tokens.h"
#include "sessions/handlers.h"

#include <string.h>

#define LOGIN_LIFE_MS 120000
#define CODE_DIGITS 48
#define LOGINS_MAX 4096
#define CALLER_LOGINS_MAX 16

struct login {
	char hash[TOKEN_HASH_SIZE];
	char maker[ID_SIZE];
	json_t *content;
	int64_t expires_at; /* in uptime */
	TAILQ_ENTRY(login) entry;
};

/* Oldest first. */
static TAILQ_HEAD(, login) logins = TAILQ_HEAD_INITIALIZER(logins);
static struct map logins_by_hash;

static void drop(struct login *login)
{
	TAILQ_REMOVE(&logins, login, entry);
	map_remove(&logins_by_hash, TEXT_KEY(login->hash));
	json_decref(login->content);
	free(login);
}

/* Returns how many the caller has left. */
static size_t drop_expired(const struct caller *caller)
{
	int64_t now = clock_uptime_ms();
	size_t held = 0;
	for (struct login *login = TAILQ_FIRST(&logins), *next; login != NULL; login = next) {
		next = TAILQ_NEXT(login, entry);
		if (login->expires_at <= now)
			drop(login);
		else
			held += strcmp(login->maker, caller->token) == 0;
	}
	return held;
}

void create_login(struct call *call)
{
	if (drop_expired(&call->caller) >= CALLER_LOGINS_MAX ||
	    logins_by_hash.count >= LOGINS_MAX) {
		struct error err;
		fail(&err, E_LIMIT_REACHED, "too many logins are unused; use one, or wait");
		err.retry_after_s = LOGIN_LIFE_MS / 1000;
		call_fail(call, &err);
		return;
	}
	struct login *login = mem_alloc(sizeof *login);
	char code[ID_SIZE];
	char time[TIME_TEXT_SIZE];
	id_random(code, "", CODE_DIGITS);
	token_hash(code, login->hash);
	text_copy(login->maker, ID_SIZE, call->caller.token);
	login->content = json_incref(call->args);
	login->expires_at = clock_uptime_ms() + LOGIN_LIFE_MS;
	TAILQ_INSERT_TAIL(&logins, login, entry);
	map_put(&logins_by_hash, TEXT_KEY(login->hash), login);
	call->shown_once = json_pack("{s:s}", "code", code);
	call_succeed_created(call,
			     json_pack("{s:s}", "expires_at",
				       clock_format(clock_wall_ms() + LOGIN_LIFE_MS, time)),
			     true);
}

void redeem_login(struct call *call)
{
	char hash[TOKEN_HASH_SIZE];
	token_hash(json_get_text(call->args, "code", ""), hash);
	struct login *login = map_get(&logins_by_hash, TEXT_KEY(hash));
	if (login == NULL || login->expires_at <= clock_uptime_ms()) {
		call_refuse(call, E_UNAUTHORIZED,
			    "this link is used or has expired; `sandbar ui` makes a new one");
		return;
	}
	call->shown_once = json_incref(login->content);
	drop(login);
	call_succeed(call, json_object());
}
