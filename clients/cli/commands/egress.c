#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"
#include "clients/cli/network/proposals.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/project.h"

#include <string.h>
#include <unistd.h>

/* "PORT:HOST:PORT", or for a removal "PORT" alone. */
static json_t *parse_forward(const struct arguments *arguments, const char *text, bool needs_target)
{
	char *rest;
	long port = strtol(text, &rest, 10);
	if (rest == text || *rest != (needs_target ? ':' : '\0'))
		usage_error(arguments,
			    "--forward takes PORT:HOST:PORT, such as 5432:db.example.com:5432");
	return json_pack("{s:I, s:s*}", "port", (json_int_t)port, "to",
			 needs_target ? rest + 1 : NULL);
}

static bool adds_something(const struct arguments *arguments)
{
	return option_given(arguments, "allow") || option_given(arguments, "forward") ||
	       option_given(arguments, "secret");
}

/* NULL if nothing is to change. */
static json_t *read_changes(const struct arguments *arguments)
{
	auto_json json_t *forwards = option_list(arguments, "forward");
	auto_json json_t *removals = option_list(arguments, "remove");
	auto_json json_t *allow = option_list(arguments, "allow");
	auto_json json_t *secrets = option_list(arguments, "secret");
	auto_json json_t *secrets_removed = option_list(arguments, "remove-secret");
	if (!adds_something(arguments) &&
	    json_array_size(removals) + json_array_size(secrets_removed) == 0)
		return NULL;
	size_t index;
	json_t *each;
	json_array_foreach (forwards, index, each)
		json_array_set_new(forwards, index,
				   parse_forward(arguments, json_string_value(each), true));
	json_t *rules = json_array();
	json_t *ports = json_array();
	json_array_foreach (removals, index, each) {
		const char *text = json_string_value(each);
		if (text[0] != '\0' && text[strspn(text, "0123456789")] == '\0')
			json_array_append_new(ports, parse_forward(arguments, text, false));
		else
			json_array_append(rules, each);
	}
	return json_pack("{s:{s:O, s:O, s:O}, s:{s:o, s:o, s:O}}", "add", "allow", allow, "forward",
			 forwards, "secrets", secrets, "remove", "allow", rules, "forward", ports,
			 "secrets", secrets_removed);
}

static void display_policy(const char *id, const json_t *policy)
{
	const json_t *allow = json_object_get(policy, "allow");
	const json_t *forwards = json_object_get(policy, "forward");
	display_line("Sandbox %s may reach%s", id,
		     json_array_size(allow) + json_array_size(forwards) > 0 ? ":" : " nothing.");
	size_t index;
	json_t *each;
	json_array_foreach (allow, index, each)
		display_line("  %s", json_is_string(each) ? json_string_value(each) : "");
	json_array_foreach (forwards, index, each)
		display_line("  %s, at its own port %d", json_get_text(each, "to", ""),
			     (int)json_get_int(each, "port", 0));
	json_array_foreach (json_object_get(policy, "secrets"), index, each)
		display_line("It may use the secret %s.",
			     json_is_string(each) ? json_string_value(each) : "");
}

static int display_refusals(const struct arguments *arguments, struct endpoint *endpoint,
			    const char *id, const json_t *policy, struct error *err)
{
	static const struct column columns[] = {
		{"REFUSED", "target"}, {"TIMES", "count"}, {"LAST", "time"}, {"WHY", "reason"}};
	auto_free char *path = mem_printf("/v1/sandboxes/%s/refusals", id);
	auto_json json_t *refusals = api_list(endpoint, path, err);
	if (refusals == NULL)
		return -1;
	if (option_given(arguments, "json")) {
		auto_json json_t *report =
			json_pack("{s:O, s:O}", "egress", policy, "refusals", refusals);
		display_json(report);
		return EXIT_SUCCESS;
	}
	display_policy(id, policy);
	if (json_array_size(refusals) > 0) {
		putchar('\n');
		display_table(refusals, columns, COUNT(columns));
		putchar('\n');
		display_line("To allow one: sandbar egress %s --allow HOST[:PORT]", id);
	}
	return EXIT_SUCCESS;
}

/* It only proposes: an agent may have written those files. */
static int propose(const struct arguments *arguments, const char *id, struct error *err)
{
	auto_free char *here = realpath(".", NULL);
	auto_free char *top = NULL;
	if (repository_find(".", &top, err) < 0)
		return -1;
	auto_json json_t *proposals = proposals_find();
	if (top != NULL && here != NULL && strcmp(top, here) != 0) {
		if (chdir(top) < 0)
			return fail_errno(err, "cannot enter %s", top);
		auto_json json_t *more = proposals_find();
		json_object_update_missing(proposals, more);
	}
	if (option_given(arguments, "json")) {
		display_json(proposals);
		return EXIT_SUCCESS;
	}
	if (json_object_size(proposals) == 0) {
		display_line("This directory's remotes and package settings name no host.");
		return EXIT_SUCCESS;
	}
	auto_buf struct buf command = {0};
	const char *rule;
	json_t *origin;
	json_object_foreach (proposals, rule, origin) {
		display_line("%-40s from %s", rule, json_string_value(origin));
		buf_printf(&command, " --allow %s", rule);
	}
	putchar('\n');
	display_line("To allow them: sandbar egress %s%s", id, buf_text(&command));
	return EXIT_SUCCESS;
}

/* Also when it is named, as in the command that --from-project prints. */
static bool is_own_sandbox(const char *id)
{
	char own[ID_SIZE];
	struct error ignored;
	return project_sandbox_id(own, &ignored) == 0 && strcmp(own, id) == 0 &&
	       strcmp(own, DEFAULT_SANDBOX) != 0;
}

static int egress(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	char id[ID_SIZE];
	if (arguments->operand_count > 0)
		text_copy(id, sizeof id, argument_id(arguments, arguments->operands[0]));
	else if (project_sandbox_id(id, err) < 0)
		return -1;
	auto_json json_t *changes = read_changes(arguments);
	if (option_given(arguments, "from-project") && changes != NULL)
		usage_error(arguments, "--from-project only proposes, so give it alone");
	if (option_given(arguments, "from-project"))
		return propose(arguments, id, err);
	if (adds_something(arguments) && is_own_sandbox(id) &&
	    project_create_own(&(struct remote){.endpoint = endpoint}, NULL, err) < 0)
		return -1;

	auto_free char *path =
		mem_printf("/v1/sandboxes/%s%s", id, changes != NULL ? "/egress" : "");
	struct api_request request = {
		.method = changes != NULL ? "POST" : "GET", .path = path, .body = changes};
	auto_json json_t *sandbox = api_call(endpoint, &request, err);
	if (sandbox == NULL)
		return -1;
	const json_t *policy = json_object_get(sandbox, "egress");
	if (changes == NULL || option_given(arguments, "json"))
		return display_refusals(arguments, endpoint, id, policy, err);
	display_policy(id, policy);
	return EXIT_SUCCESS;
}

const struct command egress_command = {
	.name = "egress",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Show what a sandbox may reach and what was refused, or change that",
	.options = {{"allow", 0, "HOST[:PORT]",
		     "also *.DOMAIN, or * for the public internet; repeatable"},
		    {"forward", 0, "PORT:HOST:PORT",
		     "lead its own PORT there, for programs that ignore proxies"},
		    {"remove", 0, "RULE|PORT",
		     "take a rule or a forward away, and cut its connections"},
		    {"secret", 0, "SECRET",
		     "let it use this secret with the hosts that it may reach"},
		    {"remove-secret", 0, "SECRET",
		     "take a secret away, and cut the requests that carry it"},
		    {"from-project", 0, NULL,
		     "propose hosts from this directory's remotes and package settings"},
		    JSON_OPTION},
	.examples = {{"see what was refused", "sandbar egress work"},
		     {"allow a domain", "sandbar egress work --allow '*.example.com'"},
		     {"see what this project is likely to need", "sandbar egress --from-project"}},
	.operands_max = 1,
	.run = egress,
};
