#include "base/fd.h"
#include "base/id.h"
#include "base/state_dir.h"
#include "server/access/access.h"
#include "server/flags.h"
#include "server/state.h"

#include <ctype.h>
#include <errno.h>
#include <openssl/crypto.h>
#include <string.h>

#define TOKEN_DIGITS 48
#define TOKEN_LENGTH_MIN 16
#define TOKEN_LENGTH_MAX 512

static struct buf token;

static int make_token(struct error *err)
{
	char text[ID_SIZE];
	id_random(text, "sbr_", TOKEN_DIGITS);
	buf_append_text(&token, text);
	return state_write(STATE_TOKEN, text, true, err);
}

int token_load(struct error *err)
{
	auto_free char *path = state_path(STATE_TOKEN);
	if (file_read_all(path, &token, TOKEN_LENGTH_MAX) < 0)
		return errno == ENOENT ? make_token(err) : fail_errno(err, "cannot read %s", path);
	while (token.length > 0 && isspace(token.data[token.length - 1]))
		token.length--;
	bool usable = token.length >= TOKEN_LENGTH_MIN;
	for (size_t i = 0; i < token.length; i++)
		usable = usable && isgraph(token.data[i]);
	if (!usable)
		return fail(err, E_INVALID,
			    "%s must hold one word of %d or more ASCII characters; delete it to "
			    "get a new token",
			    path, TOKEN_LENGTH_MIN);
	return 0;
}

static bool is_operator_token(const char *authorization)
{
	static const char scheme[] = "Bearer ";
	if (strncasecmp(authorization, scheme, strlen(scheme)) != 0)
		return false;
	const char *offered = authorization + strlen(scheme);
	offered += strspn(offered, " ");
	return strlen(offered) == token.length &&
	       CRYPTO_memcmp(offered, token.data, token.length) == 0;
}

int token_identify(const struct http_request *request, struct caller *caller, struct error *err)
{
	const char *authorization = http_header(request, "authorization");
	bool trusted = http_is_from_owner(request) || flags.no_auth;
	if (!trusted && authorization != NULL && !is_operator_token(authorization))
		return fail(err, E_UNAUTHORIZED,
			    "this token is not valid; the server's is in the file \"token\" in its "
			    "state directory");
	caller->role = trusted || authorization != NULL ? ROLE_OPERATOR : ROLE_ANONYMOUS;
	text_copy(caller->tenant, sizeof caller->tenant, TENANT_DEFAULT);
	return 0;
}
