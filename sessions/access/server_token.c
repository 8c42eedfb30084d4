/* The operator's token in the state directory. */
#include "base/net/blocking.h"
#include "sessions/access/tokens.h"
#include "sessions/handlers.h"

static server_token_save_fn *save_text;
static bool rotating;

int access_set_server_token(const char *text, server_token_save_fn *save, struct error *err)
{
	char made[TOKEN_TEXT_SIZE];
	token_make_text("", made);
	token_hash(text != NULL ? text : made, server_token.row.hash);
	save_text = save;
	return text != NULL ? 0 : save(made, err);
}

struct rotation {
	char text[TOKEN_TEXT_SIZE];
	struct error err;
};

static void save_new(void *context)
{
	struct rotation *rotation = ((struct call *)context)->state;
	save_text(rotation->text, &rotation->err);
}

static void on_saved(void *context)
{
	struct call *call = context;
	const struct rotation *rotation = call->state;
	rotating = false;
	if (rotation->err.code != E_NONE) {
		call_fail(call, &rotation->err);
		return;
	}
	token_hash(rotation->text, server_token.row.hash);
	server_token.row.caller.rotation++;
	struct error ended;
	fail(&ended, E_UNAUTHORIZED,
	     "this token was rotated; the new one is in the file \"token\" in the server's state "
	     "directory");
	access_watch_stop(&call->watch);
	token_end_uses(&server_token, &ended);
	call->shown_once = json_pack("{s:s}", "token", rotation->text);
	call_succeed(call, json_pack("{s:s}", "id", SERVER_TOKEN_ID));
}

void rotate_server_token(struct call *call)
{
	if (rotating) {
		call_refuse(call, E_CONFLICT, "the token is being rotated already");
		return;
	}
	rotating = true;
	struct rotation *rotation = call_new_state(call, sizeof *rotation);
	token_make_text("", rotation->text);
	blocking_run(save_new, on_saved, call);
}
