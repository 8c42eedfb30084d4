#include "base/fd.h"
#include "base/state_dir.h"
#include "server/access/access.h"
#include "server/flags.h"
#include "server/state.h"
#include "sessions/access/access.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#define TOKEN_LENGTH_MIN 16
#define TOKEN_LENGTH_MAX 512

static int save_token(const char *text, struct error *err)
{
	return state_write(STATE_TOKEN, text, true, err);
}

int token_load(struct error *err)
{
	auto_free char *path = state_path(STATE_TOKEN);
	auto_buf struct buf token = {0};
	if (file_read_all(path, &token, TOKEN_LENGTH_MAX) < 0)
		return errno == ENOENT ? access_set_server_token(NULL, save_token, err)
				       : fail_errno(err, "cannot read %s", path);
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
	return access_set_server_token(buf_text(&token), save_token, err);
}

/* Another scheme gives a token that nobody has. */
static const char *bearer_token(const char *authorization)
{
	static const char scheme[] = "Bearer ";
	if (authorization == NULL)
		return NULL;
	if (strncasecmp(authorization, scheme, strlen(scheme)) != 0)
		return "";
	return authorization + strlen(scheme) + strspn(authorization + strlen(scheme), " ");
}

int token_identify_text(const struct http_request *request, const char *token,
			struct caller *caller, struct error *err)
{
	struct credentials credentials = {.token = token,
					  .tenant = http_header(request, "sandbar-tenant"),
					  .trusted = http_is_from_owner(request) || flags.no_auth};
	return access_identify(&credentials, caller, err);
}

int token_identify(const struct http_request *request, struct caller *caller, struct error *err)
{
	return token_identify_text(request, bearer_token(http_header(request, "authorization")),
				   caller, err);
}
