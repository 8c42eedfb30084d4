#include "clients/cli/help/candidates.h"

#include "base/net/loop.h"
#include "clients/cli/api.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Someone is waiting at a prompt. */
#define PATIENCE_MS 2000

static const struct collection {
	const char *placeholder;
	const char *path;
	const char *member;
} collections[] = {
	{"SANDBOX", "/v1/sandboxes", "id"},    {"SNAPSHOT", "/v1/snapshots", "id"},
	{"TEMPLATE", "/v1/templates", "name"}, {"SECRET", "/v1/secrets", "name"},
	{"TENANT", "/v1/tenants", "name"},     {"TOKEN_ID", "/v1/tokens", "id"},
};

void candidates_offer(const struct typing *typing, const char *word, const char *meaning)
{
	if (text_starts_with(word, typing->start))
		printf("%s%s%s%s\n", typing->lead, word, meaning != NULL ? "\t" : "",
		       meaning != NULL ? meaning : "");
}

static void give_up(void *context)
{
	fflush(stdout);
	_exit(EXIT_SUCCESS);
}

/* NULL unless a server runs already. A login over ssh:// might start one, or ask for a password. */
static json_t *ask(const char *path)
{
	static struct endpoint endpoint;
	static struct timer *deadline;
	struct error ignored;
	if (deadline != NULL || endpoint_open(&endpoint, &ignored) < 0 || endpoint.tunnel != NULL)
		return NULL;
	endpoint.starts_no_server = true;
	endpoint.reconnect_ms = 0;
	deadline = timer_new(give_up, NULL);
	timer_start(deadline, PATIENCE_MS);
	return api_list(&endpoint, path, &ignored);
}

/* Only a valid id is safe on a command line. */
static void offer_ids(const struct typing *typing, const char *path, const char *member,
		      const char *suffix)
{
	auto_json json_t *items = ask(path);
	size_t index;
	const json_t *item;
	json_array_foreach (items, index, item) {
		const char *id = json_get_text(item, member, "");
		auto_free char *word = mem_printf("%s%s", id, suffix);
		if (id_is_valid(id))
			candidates_offer(typing, word, NULL);
	}
}

static void offer_choices(const struct typing *typing, const char *choices)
{
	auto_free char *copy = mem_strdup(choices);
	for (char *rest = copy, *choice; (choice = strsep(&rest, "|")) != NULL;)
		if (islower((unsigned char)choice[0]))
			candidates_offer(typing, choice, NULL);
}

void candidates_offer_for(const struct typing *typing, const char *placeholder)
{
	bool either_side = text_starts_with(placeholder, "SANDBOX:");
	if (either_side || strcmp(placeholder, "FILE") == 0 || strcmp(placeholder, "PATH") == 0 ||
	    strcmp(placeholder, "DIR") == 0 || text_starts_with(placeholder, "DIR["))
		puts(":files");
	if (either_side)
		offer_ids(typing, "/v1/sandboxes", "id", ":");
	for (const struct collection *each = collections; each < collections + COUNT(collections);
	     each++)
		if (strcmp(placeholder, each->placeholder) == 0)
			offer_ids(typing, each->path, each->member, "");
	if (strcmp(placeholder, "PROCESS") == 0 && typing->sandbox != NULL &&
	    id_is_valid(typing->sandbox)) {
		auto_free char *path = mem_printf("/v1/sandboxes/%s/processes", typing->sandbox);
		offer_ids(typing, path, "id", "");
	}
	offer_choices(typing, placeholder);
}
