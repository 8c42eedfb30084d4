#include "sessions/access/codes.h"

#include "base/clock.h"
#include "sessions/access/tokens.h"

#include <string.h>

#define CODE_DIGITS 48

struct code {
	char hash[TOKEN_HASH_SIZE];
	struct caller maker;
	json_t *content;
	int64_t expires_at; /* in uptime */
	LIST_ENTRY(code) entry;
};

static void drop(struct codes *codes, struct code *code)
{
	LIST_REMOVE(code, entry);
	map_remove(&codes->by_hash, TEXT_KEY(code->hash));
	json_decref(code->content);
	free(code);
}

/* Drops those that have expired. Returns whether the caller may have one more. */
static bool make_room(struct codes *codes, const struct caller *caller)
{
	int64_t now = clock_uptime_ms();
	size_t of_token = 0;
	size_t of_tenant = 0;
	for (struct code *code = LIST_FIRST(&codes->all), *next; code != NULL; code = next) {
		next = LIST_NEXT(code, entry);
		if (code->expires_at <= now) {
			drop(codes, code);
			continue;
		}
		of_token += strcmp(code->maker.token, caller->token) == 0;
		of_tenant += strcmp(code->maker.tenant, caller->tenant) == 0;
	}
	return of_token < codes->token_max && of_tenant < codes->tenant_max &&
	       codes->by_hash.count < codes->total_max;
}

void codes_issue(struct codes *codes, struct call *call, json_t *content)
{
	if (!make_room(codes, &call->caller)) {
		struct error err;
		fail(&err, E_LIMIT_REACHED, "%s", codes->refusal);
		err.retry_after_s = (unsigned)(codes->life_ms / 1000);
		json_decref(content);
		call_fail(call, &err);
		return;
	}

	struct code *code = mem_alloc(sizeof *code);
	*code = (struct code){.maker = call->caller,
			      .content = content,
			      .expires_at = clock_uptime_ms() + codes->life_ms};
	code->maker.counted = false;
	char text[ID_SIZE];
	id_random(text, "", CODE_DIGITS);
	token_hash(text, code->hash);
	LIST_INSERT_HEAD(&codes->all, code, entry);
	map_put(&codes->by_hash, TEXT_KEY(code->hash), code);

	char expires_at[TIME_TEXT_SIZE];
	clock_format(clock_wall_ms() + codes->life_ms, expires_at);
	call->shown_once = json_pack("{s:s}", codes->member, text);
	call_succeed_created(call, json_pack("{s:s}", "expires_at", expires_at), true);
}

json_t *codes_redeem(struct codes *codes, const char *text, struct caller *maker)
{
	char hash[TOKEN_HASH_SIZE];
	token_hash(text, hash);
	struct code *code = map_get(&codes->by_hash, TEXT_KEY(hash));
	if (code == NULL)
		return NULL;
	json_t *content = code->expires_at > clock_uptime_ms() ? json_incref(code->content) : NULL;
	*maker = code->maker;
	drop(codes, code);
	return content;
}
