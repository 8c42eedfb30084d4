#include "base/clock.h"
#include "sessions/access/tenants.h"
#include "sessions/access/tokens.h"
#include "sessions/handlers.h"
#include "sessions/sandbox.h"
#include "sessions/store/store.h"

#include <string.h>

#define TENANT_TOKENS_MAX 10000

static json_t *time_or_null(int64_t time)
{
	char text[TIME_TEXT_SIZE];
	return time != 0 ? json_string(clock_format(time, text)) : json_null();
}

static json_t *token_to_json(const struct token_row *row)
{
	/* clang-format off */
	return json_pack("{so ss ss so so so so so so}",
		"id", json_text_or_null(row->caller.token),
		"tenant", row->caller.tenant,
		"role", role_name(row->caller.role),
		"name", json_text_or_null(row->name),
		"sandbox", json_text_or_null(row->caller.sandbox),
		"sandbox_uid", json_text_or_null(row->caller.sandbox_uid),
		"created_by", json_text_or_null(row->created_by),
		"created_at", time_or_null(row->created_at),
		"expires_at", time_or_null(row->expires_at));
	/* clang-format on */
}

void who_am_i(struct call *call)
{
	const struct token *token = token_find(call->caller.token);
	struct token_row row = token != NULL ? token->row : (struct token_row){0};
	row.caller = call->caller;
	call_succeed(call, token_to_json(&row));
}

static bool may_manage(const struct caller *caller, const struct token *token)
{
	const struct caller *holder = &token->row.caller;
	return caller->role >= ROLE_OPERATOR ||
	       (holder->role <= caller->role && strcmp(holder->tenant, caller->tenant) == 0);
}

void list_tokens(struct call *call)
{
	const char *tenant = json_get_text(call->args, "tenant", NULL);
	int64_t after = call_cursor(call, 0);
	json_t *items = json_array();
	for (const struct token *token = token_first(); token != NULL; token = token_next(token)) {
		if (token->row.key <= after || !may_manage(&call->caller, token) ||
		    (tenant != NULL && strcmp(tenant, token->row.caller.tenant) != 0))
			continue;
		if (json_array_size(items) == call_page_size(call)) {
			call_succeed_page(call, items, after);
			return;
		}
		json_array_append_new(items, token_to_json(&token->row));
		after = token->row.key;
	}
	call_succeed_page(call, items, 0);
}

/* Creating */

struct issue {
	struct token_row row;
	char text[TOKEN_TEXT_SIZE];
};

static void insert_row(struct db *db, void *context)
{
	struct issue *issue = ((struct call *)context)->state;
	token_row_insert(db, &issue->row);
}

static void on_inserted(void *context, const struct error *err)
{
	struct call *call = context;
	const struct issue *issue = call->state;
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	token_add(&issue->row);
	call->shown_once = json_pack("{s:s}", "token", issue->text);
	call_succeed_created(call, token_to_json(&issue->row), true);
}

static int check_request(const struct call *call, enum role role, struct error *err)
{
	if (role > call->caller.role)
		return fail(err, E_FORBIDDEN, "only an operator can make an operator's token");
	if (call->sandbox != NULL && role > ROLE_USER)
		return fail(err, E_INVALID,
			    "a token that is limited to a sandbox has the role user or viewer");
	if (tenant_token_count(call->caller.tenant) >= TENANT_TOKENS_MAX)
		return fail(err, E_LIMIT_REACHED, "tenant \"%s\" has %d tokens; revoke some",
			    call->caller.tenant, TENANT_TOKENS_MAX);
	return sandbox_check_reachable(call->sandbox, err);
}

/* No later than its maker's, or a token could extend its own life. */
static int64_t choose_expiry(const struct call *call, int64_t now)
{
	const struct token *maker = token_find(call->caller.token);
	int64_t latest = maker != NULL ? maker->row.expires_at : 0;
	int64_t ttl_ms = 1000 * json_get_int(call->args, "ttl_s", 0);
	return ttl_ms == 0 || (latest != 0 && latest < now + ttl_ms) ? latest : now + ttl_ms;
}

void create_token(struct call *call)
{
	struct issue *issue = call_new_state(call, sizeof *issue);
	struct token_row *row = &issue->row;
	struct caller *holder = &row->caller;
	call_choose_id(call, TOKEN_ID_PREFIX, holder->token);
	holder->role = role_from_name(json_get_text(call->args, "role", ""));
	const struct token *existing = token_find(holder->token);
	if (existing != NULL) {
		call_succeed(call, token_to_json(&existing->row));
		return;
	}
	struct error err;
	if (check_request(call, holder->role, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	text_copy(holder->tenant, ID_SIZE, call->caller.tenant);
	if (call->sandbox != NULL) {
		text_copy(holder->sandbox, ID_SIZE, call->sandbox->row.id);
		text_copy(holder->sandbox_uid, ID_SIZE, call->sandbox->row.uid);
	}
	text_copy(row->name, sizeof row->name, json_get_text(call->args, "name", ""));
	text_copy(row->created_by, ID_SIZE, call->caller.token);
	row->created_at = clock_wall_ms();
	row->expires_at = choose_expiry(call, row->created_at);
	token_make_text(holder->token, issue->text);
	token_hash(issue->text, row->hash);
	store_write(insert_row, on_inserted, call);
}

/* Revoking */

static void delete_row(struct db *db, void *context)
{
	token_row_delete(db, ((struct call *)context)->state);
}

static void on_deleted(void *context, const struct error *err)
{
	struct call *call = context;
	if (err != NULL) {
		call_refuse(call, err->code,
			    "the token is revoked only until the server restarts; try again: %s",
			    err->message);
		return;
	}
	token_forget(call->state);
	call_succeed(call, NULL);
}

/* It takes effect before it is stored, so that a token can be shut out even on a full disk. */
void revoke_token(struct call *call)
{
	struct token *token = token_find(json_get_text(call->args, "token_id", ""));
	if (token == NULL || !may_manage(&call->caller, token) ||
	    (token == &server_token && call->caller.role < ROLE_OPERATOR)) {
		call_refuse(call, E_NOT_FOUND,
			    "there is no token with this id; `sandbar token` lists them");
	} else if (token == &server_token) {
		call_refuse(
			call, E_INVALID,
			"the server always has a token; replace it with `sandbar token rotate`");
	} else {
		call->state = mem_strdup(token->row.caller.token);
		access_watch_stop(&call->watch); /* it may be the caller's own */
		/* So that the event is on the trail of the token's tenant. */
		text_copy(call->caller.tenant, ID_SIZE, token->row.caller.tenant);
		token_revoke(token);
		store_write(delete_row, on_deleted, call);
	}
}
