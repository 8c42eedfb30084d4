/* From credentials to a caller. */
#include "sessions/access/authorise.h"
#include "sessions/access/tokens.h"

#include <openssl/crypto.h>
#include <string.h>

/* As opposed to the server's own, which may be any word. */
static bool looks_issued(const char *text)
{
	return text_starts_with(text, TOKEN_PREFIX TOKEN_ID_PREFIX);
}

/* Only the id, which is no secret, takes part in the look-up. */
static const struct token *find_by_text(const char *text)
{
	const struct token *token = NULL;
	if (looks_issued(text)) {
		const char *start = text + strlen(TOKEN_PREFIX);
		char id[ID_SIZE];
		snprintf(id, sizeof id, "%.*s", (int)strcspn(start, "_"), start);
		token = token_find(id);
	}
	if (token == NULL)
		token = &server_token;
	char hash[TOKEN_HASH_SIZE];
	token_hash(text, hash);
	return CRYPTO_memcmp(hash, token->row.hash, sizeof hash) == 0 ? token : NULL;
}

int access_identify(const struct credentials *credentials, struct caller *caller, struct error *err)
{
	const char *text = credentials->token;
	const struct token *token = text != NULL ? find_by_text(text) : NULL;
	*caller = (struct caller){.tenant = TENANT_DEFAULT};
	if (token != NULL) {
		if (token_check(token, err) < 0)
			return -1;
		*caller = token->row.caller;
	} else if (text != NULL && looks_issued(text)) {
		/* Also for a trusted peer, which a revoked token must not make an operator. */
		return fail(
			err, E_UNAUTHORIZED,
			"this token is not valid: it was revoked, its sandbox is gone, or it is "
			"mistyped; ask an admin for another");
	} else if (credentials->trusted) {
		caller->role = ROLE_OPERATOR;
	} else if (text != NULL) {
		return fail(err, E_UNAUTHORIZED,
			    "this token is not valid; the server's is in the file \"token\" in its "
			    "state directory");
	}
	if (credentials->tenant == NULL || caller->role == ROLE_ANONYMOUS)
		return 0;
	return access_enter_tenant(caller, credentials->tenant, err);
}

char *access_scoped_name(const struct caller *caller, const char *text)
{
	return mem_printf("%s/%s/%s/%s", caller->tenant, role_name(caller->role),
			  caller->sandbox_uid, text);
}
