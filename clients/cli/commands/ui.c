/* The browser gets a code that works once, and trades it for the token: docs/console.md. */
#include "base/spawn.h"
#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"
#include "clients/cli/local_server.h"
#include "clients/cli/ssh/tunnel.h"

#include <string.h>

#define TOKEN_LIFE_S (12 * 3600)
#ifdef __APPLE__
#define OPENER "open"
#else
#define OPENER "xdg-open"
#endif

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);
	return value != NULL && value[0] != '\0';
}

static json_t *call(struct endpoint *endpoint, const char *method, const char *path,
		    const json_t *body, struct error *err)
{
	return api_call(endpoint,
			&(struct api_request){.method = method, .path = path, .body = body}, err);
}

/* On a shared box the default port may be another user's, whose page must not get our code. */
static int explain_forwarding(struct tunnel *tunnel, struct error *err)
{
	auto_free char *url = tunnel_server_url(tunnel);
	const char *scheme = strncmp(url, "https://", 8) == 0 ? "https://" : "http://";
	const char *target = strncmp(url, scheme, strlen(scheme)) == 0 ? url + strlen(scheme) : "";
	/* The user will paste this into a shell. */
	bool is_known = target[0] != '\0' && target[strspn(target, "0123456789abcdef.:[]")] == '\0';
	const struct ssh_address *box = tunnel_address(tunnel);
	auto_buf struct buf command = {0};
	buf_printf(&command, "ssh -N -L '7778:%s'", is_known ? target : "127.0.0.1:PORT");
	if (box->user != NULL)
		buf_printf(&command, " -l %s", box->user);
	if (box->port != NULL)
		buf_printf(&command, " -p %s", box->port);
	return fail(err, E_INVALID,
		    "a browser cannot use ssh://; run `%s %s`%s, and then "
		    "`sandbar ui --url %s127.0.0.1:7778`",
		    buf_text(&command), box->host,
		    is_known ? "" : ", with the PORT in the file url of its state directory",
		    scheme);
}

/* Where the browser finds the server, with no final slash. */
static int find_url(const struct arguments *arguments, const struct endpoint *endpoint,
		    struct buf *url, struct error *err)
{
	if (option_given(arguments, "url")) {
		buf_append_text(url, option_text(arguments, "url"));
	} else if (endpoint->tunnel != NULL) {
		return explain_forwarding(endpoint->tunnel, err);
	} else if (endpoint->url != NULL) {
		buf_append_text(url, endpoint->url);
	} else if (local_server_url(endpoint->state_directory, url, err) < 0) {
		return error_wrap(err, "give --url");
	}
	while (url->length > 0 && url->data[url->length - 1] == '/')
		url->length--;
	return 0;
}

/* The page is no JSON, so only its refusal is of interest. */
static int check_console(struct endpoint *endpoint, struct error *err)
{
	auto_json json_t *page = call(endpoint, "GET", "/", NULL, err);
	return page == NULL && err->code == E_NOT_FOUND ? -1 : 0;
}

/* A caller who can make tokens keeps its own out of the browser. */
static json_t *choose_token(struct endpoint *endpoint, const json_t *caller, struct error *err)
{
	const char *role = json_get_text(caller, "role", "");
	if (strcmp(role, "operator") != 0 && strcmp(role, "admin") != 0)
		return json_pack("{s:s?}", "token", getenv("SANDBAR_TOKEN"));
	auto_json json_t *request = json_pack("{s:s, s:s, s:i}", "role", role, "name", "console",
					      "ttl_s", TOKEN_LIFE_S);
	auto_json json_t *made = call(endpoint, "POST", "/v1/tokens", request, err);
	return made == NULL ? NULL : json_pack("{s:O?}", "token", json_object_get(made, "token"));
}

static void open_browser(const char *link)
{
	const char *program = is_set("BROWSER") ? getenv("BROWSER") : OPENER;
	struct error err;
	if (spawn(&(struct spawn){.argv = (const char *[]){program, link, NULL},
				  .new_session = true},
		  &err) < 0)
		complain("cannot start %s; open this link yourself", program);
}

static int ui(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *given = option_text(arguments, "url");
	if (given != NULL && strncmp(given, "http://", 7) != 0 &&
	    strncmp(given, "https://", 8) != 0)
		usage_error(arguments, "--url starts with http:// or https://");
	const char *sandbox =
		arguments->operand_count > 0 ? argument_id(arguments, arguments->operands[0]) : "";
	auto_buf struct buf link = {0};
	auto_json json_t *caller = call(endpoint, "GET", "/v1/whoami", NULL, err);
	if (caller == NULL || find_url(arguments, endpoint, &link, err) < 0 ||
	    check_console(endpoint, err) < 0)
		return -1;
	auto_json json_t *token = choose_token(endpoint, caller, err);
	auto_json json_t *login =
		token == NULL ? NULL : call(endpoint, "POST", "/v1/logins", token, err);
	if (login == NULL)
		return -1;
	buf_printf(&link, "/#/%s?login=%s", sandbox, json_get_text(login, "code", ""));
	if (option_given(arguments, "json")) {
		auto_json json_t *result =
			json_pack("{s:o}", "url", json_from_bytes(link.data, link.length));
		display_json(result);
		return EXIT_SUCCESS;
	}
	if (!option_given(arguments, "print"))
		open_browser(buf_text(&link));
	display_line("%s", buf_text(&link));
	return EXIT_SUCCESS;
}

const struct command ui_command = {
	.name = "ui",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Open the web console, logged in",
	.options = {{"print", 0, NULL, "only print the link, which works once, for 2 minutes"},
		    {"url", 0, "URL", "where the browser reaches the server, as through a tunnel"},
		    JSON_OPTION},
	.examples = {{"at one sandbox", "sandbar ui work"},
		     {"a link to paste into a browser", "sandbar ui --print"}},
	.operands_max = 1,
	.run = ui,
};
