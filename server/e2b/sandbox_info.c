/* Describing and listing sandboxes. */
#include "server/e2b/handlers.h"
#include "server/e2b/query.h"

#include "base/clock.h"
#include "base/url.h"

#include <string.h>
#include <sys/param.h>

/* The SDKs choose what to send by it. Later ones promise file metadata. */
#define ENVD_VERSION "0.5.7"
/* With none, an SDK would send a sandbox's traffic to E2B's own hosts. */
#define DOMAIN "sandbar.invalid"
#define NEVER "9999-01-01T00:00:00.000Z"
#define PAGE_SIZE_DEFAULT 100
#define PAGE_SIZE_MAX 1000

const char *e2b_on_timeout(const json_t *sandbox)
{
	return json_get_text(json_object_get(sandbox, "labels"), ON_TIMEOUT_LABEL, NULL);
}

bool e2b_has_ended(const json_t *sandbox)
{
	return json_text_is(sandbox, "state", "expired") ||
	       json_text_is(sandbox, "state", "deleting");
}

/* One that is only idle, or died, boots at the next call, and so counts as running. */
bool e2b_is_paused(const json_t *sandbox)
{
	return json_text_is(sandbox, "suspend_mode", "freeze") ||
	       json_text_is(sandbox, "suspend_mode", "memory") ||
	       (json_text_is(sandbox, "suspend_mode", "disk") &&
		json_text_is(sandbox, "reason", REASON_SUSPENDED_BY_CALLER));
}

static json_int_t limit_of(const json_t *sandbox, const char *name)
{
	double limit = json_number_value(json_object_get(json_object_get(sandbox, "limits"), name));
	return (json_int_t)limit + ((double)(json_int_t)limit < limit);
}

json_t *e2b_describe_sandbox(const json_t *sandbox)
{
	json_t *metadata = json_copy(json_object_get(sandbox, "labels"));
	json_object_del(metadata, ON_TIMEOUT_LABEL);
	const char *template = json_get_text(sandbox, "template", "");
	const char *on_timeout = e2b_on_timeout(sandbox);
	bool pauses = on_timeout != NULL && strcmp(on_timeout, "pause") == 0;
	/* clang-format off */
	return json_pack("{ss ss ss ss ss ss ss ss ss sI sI sI so s{ss sb}}",
		"sandboxID", json_get_text(sandbox, "id", ""),
		"clientID", json_get_text(sandbox, "uid", ""),
		"templateID", template,
		"alias", strcmp(template, "default") == 0 ? "base" : template,
		"envdVersion", ENVD_VERSION,
		"domain", DOMAIN,
		"state", e2b_is_paused(sandbox) ? "paused" : "running",
		"startedAt", json_get_text(sandbox, "created_at", ""),
		"endAt", json_get_text(sandbox, "expires_at", NEVER),
		"cpuCount", limit_of(sandbox, "cpus"),
		"memoryMB", limit_of(sandbox, "memory_mb"),
		"diskSizeMB", limit_of(sandbox, "disk_mb"),
		"metadata", metadata,
		"lifecycle", "onTimeout", pauses ? "pause" : "kill", "autoResume", true);
	/* clang-format on */
}

void e2b_get_info(struct errand *errand, json_t *message)
{
	errand_reply(errand, 200, e2b_describe_sandbox(errand->sandbox));
}

/* Listing. errand->message holds the metadata that is asked for. */

/* The SDKs encode names and values once more than the query needs. */
static bool is_spelling_of(const char *spelled, const char *text)
{
	auto_buf struct buf decoded = {0};
	return strcmp(spelled, text) == 0 ||
	       (url_decode(&decoded, spelled, strlen(spelled), false) == 0 &&
		strcmp(buf_text(&decoded), text) == 0);
}

static bool has_pair(json_t *metadata, const char *wanted_name, const json_t *wanted)
{
	const char *name;
	json_t *value;
	json_object_foreach (metadata, name, value)
		if (is_spelling_of(wanted_name, name) &&
		    is_spelling_of(json_string_value(wanted), json_string_value(value)))
			return true;
	return false;
}

static bool is_wanted(const struct errand *errand, const json_t *info)
{
	const char *name;
	json_t *wanted;
	json_object_foreach (errand->message, name, wanted)
		if (!has_pair(json_object_get(info, "metadata"), name, wanted))
			return false;
	const json_t *query = errand->query;
	const char *template = json_get_text(query, "template", NULL);
	return (template == NULL || json_text_is(info, "templateID", template) ||
		json_text_is(info, "alias", template)) &&
	       strstr(json_get_text(query, "state", "running,paused"),
		      json_get_text(info, "state", "")) != NULL &&
	       strcmp(json_get_text(info, "startedAt", ""),
		      json_get_text(query, "startedAfter", "")) >= 0;
}

/* The list is in the order of these, and a page starts after one. */
struct place {
	char text[2 * ID_SIZE];
	json_t *info;
};

static int compare_places(const void *one, const void *other)
{
	return strcmp(((const struct place *)one)->text, ((const struct place *)other)->text);
}

static void reply_with_page(struct errand *errand)
{
	size_t count = json_array_size(errand->items);
	auto_free struct place *places = mem_alloc((count + 1) * sizeof *places);
	for (size_t i = 0; i < count; i++) {
		json_t *info = places[i].info = json_array_get(errand->items, i);
		snprintf(places[i].text, sizeof places[i].text, "%s_%s",
			 json_get_text(info, "startedAt", ""), json_get_text(info, "clientID", ""));
	}
	qsort(places, count, sizeof *places, compare_places);

	bool ascends = json_text_is(errand->query, "order", "asc");
	const char *after = json_get_text(errand->query, "nextToken", "");
	long limit = strtol(json_get_text(errand->query, "limit", "0"), NULL, 10);
	size_t size = limit > 0 ? MIN((size_t)limit, PAGE_SIZE_MAX) : PAGE_SIZE_DEFAULT;
	json_t *page = json_array();
	for (size_t i = 0; i < count; i++) {
		const struct place *place = &places[ascends ? i : count - 1 - i];
		int order = strcmp(place->text, after);
		if (after[0] != '\0' && (ascends ? order <= 0 : order >= 0))
			continue;
		if (json_array_size(page) == size) {
			http_set_header(errand->request, "X-Next-Token", "%s", after);
			break;
		}
		json_array_append(page, place->info);
		after = place->text;
	}
	errand_reply(errand, 200, page);
}

static void on_page(struct errand *errand, json_t *page)
{
	size_t index;
	json_t *sandbox;
	json_array_foreach (json_object_get(page, "items"), index, sandbox) {
		auto_json json_t *info = e2b_describe_sandbox(sandbox);
		if (!e2b_has_ended(sandbox) && is_wanted(errand, info))
			json_array_append(errand->items, info);
	}
	const char *cursor = json_get_text(page, "next_cursor", NULL);
	if (cursor != NULL)
		errand_call(errand, "listSandboxes", json_pack("{s:s}", "cursor", cursor), on_page);
	else
		reply_with_page(errand);
}

/* Puts it in the form of our own times, which compare as text. */
static int read_started_after(json_t *query, struct error *err)
{
	int64_t time;
	char text[TIME_TEXT_SIZE];
	if (!clock_parse(json_get_text(query, "startedAfter", "1970-01-01"), &time))
		return fail(err, E_INVALID, "startedAfter must be a time with its zone");
	return json_object_set_new(query, "startedAfter",
				   json_string(clock_format(MAX(time, 0), text)));
}

void e2b_list(struct errand *errand, json_t *message)
{
	struct error err;
	json_decref(errand->message);
	errand->message = e2b_parse_query(json_get_text(errand->query, "metadata", ""), &err);
	if (errand->message == NULL || read_started_after(errand->query, &err) < 0)
		errand_fail(errand, &err);
	else
		errand_call(errand, "listSandboxes", NULL, on_page);
}
