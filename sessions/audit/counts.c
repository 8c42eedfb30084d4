/* Events that can come faster than they should be stored are counted, a minute at a time. */
#include "base/net/loop.h"
#include "sessions/audit/recording.h"
#include "sessions/sessions.h"

#include <string.h>

#define WINDOW_MS 60000
/* Of one type, for one sandbox or tenant. Further ones are counted together. */
#define KINDS_MAX 64

struct tally {
	struct event_origin origin;
	char type[ID_SIZE];
	json_t *payload;
	int64_t count; /* not yet recorded */
	size_t kinds;  /* in the tally of "others": how many have their own */
	STAILQ_ENTRY(tally) entry;
};

static STAILQ_HEAD(, tally) tallies = STAILQ_HEAD_INITIALIZER(tallies);
static struct map by_key;
static struct timer *window;

static void record(struct tally *tally)
{
	json_t *payload = json_copy(tally->payload);
	json_object_set_new(payload, "count", json_integer(tally->count));
	tally->count = 0;
	audit_write(&tally->origin, tally->type, payload, NULL, NULL);
}

void counts_flush(void)
{
	/* Recording may begin the next window. */
	struct tally *tally = STAILQ_FIRST(&tallies);
	STAILQ_INIT(&tallies);
	map_clear(&by_key);
	timer_free(window);
	window = NULL;
	for (struct tally *next; tally != NULL; tally = next) {
		next = STAILQ_NEXT(tally, entry);
		if (tally->count > 0)
			record(tally);
		json_decref(tally->payload);
		free(tally);
	}
}

static void on_window_end(void *context)
{
	counts_flush();
}

static struct tally *add_tally(const char *key, const struct event_origin *origin, const char *type,
			       json_t *payload)
{
	struct tally *tally = mem_alloc(sizeof *tally);
	*tally = (struct tally){.origin = *origin, .payload = payload};
	text_copy(tally->type, sizeof tally->type, type);
	STAILQ_INSERT_TAIL(&tallies, tally, entry);
	map_put(&by_key, TEXT_KEY(key), tally);
	if (window == NULL) {
		window = timer_new(on_window_end, NULL);
		timer_start(window, WINDOW_MS);
	}
	return tally;
}

static struct tally *others_of(const char *key, const struct event_origin *origin, const char *type)
{
	struct tally *others = map_get(&by_key, TEXT_KEY(key));
	if (others != NULL)
		return others;
	others = add_tally(key, origin, type, json_pack("{s:b}", "others", true));
	others->origin.role[0] = others->origin.token[0] = '\0';
	return others;
}

void counts_add(const struct event_origin *origin, const char *type, json_t *payload)
{
	auto_json json_t *owned = payload != NULL ? payload : json_object();
	if (sessions_are_stopping())
		return;
	auto_buf struct buf key = {0};
	buf_printf(&key, "%s %s %s", origin->tenant, origin->sandbox_uid, type);
	struct tally *others = others_of(buf_text(&key), origin, type);
	buf_printf(&key, " %s %s ", origin->role, origin->token);
	json_append(&key, owned);

	struct tally *tally = map_get(&by_key, key.data, key.length);
	if (tally != NULL || others->kinds == KINDS_MAX) {
		(tally != NULL ? tally : others)->count++;
		return;
	}
	others->kinds++;
	tally = add_tally(buf_text(&key), origin, type, json_incref(owned));
	tally->count = 1;
	record(tally);
}

void counts_add_lost(const char *tenant, int64_t count)
{
	if (sessions_are_stopping())
		return;
	struct event_origin origin = {0};
	text_copy(origin.tenant, sizeof origin.tenant, tenant);
	struct tally *tally = map_get(&by_key, TEXT_KEY(tenant));
	if (tally == NULL)
		tally = add_tally(tenant, &origin, EVENT_TYPE_LOST, json_object());
	tally->count += count;
}
