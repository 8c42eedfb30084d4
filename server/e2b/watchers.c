/* Watching a directory by polling, as the synchronous Python SDK does. A watcher is a call that
 * outlives its request, and is only in memory. */
#include "base/clock.h"
#include "server/e2b/changes.h"
#include "server/e2b/handlers.h"
#include "server/e2b/text_list.h"

#include <string.h>
#include <sys/queue.h>

#define TENANT_WATCHERS_MAX 256
#define BACKLOG_BYTES_MAX (256 * KIB)
#define FORGOTTEN_MS 600000

struct watcher {
	char id[ID_SIZE];
	struct caller caller;
	char sandbox_uid[ID_SIZE];
	struct errand *creator; /* until it is answered */
	struct call *call;      /* NULL once it has ended, for the reason in `end` */
	struct error end;
	struct changes changes;
	struct buf backlog;
	int64_t polled_at;
	LIST_ENTRY(watcher) entry;
};

static LIST_HEAD(, watcher) watchers;

static void watcher_free(void *context)
{
	struct watcher *watcher = context;
	LIST_REMOVE(watcher, entry);
	call_cancel(watcher->call);
	changes_free(&watcher->changes);
	buf_free(&watcher->backlog);
	free(watcher);
}

static bool is_forgotten(const struct watcher *watcher)
{
	return watcher->creator == NULL && clock_steady_ms() - watcher->polled_at > FORGOTTEN_MS;
}

static void watcher_end(struct watcher *watcher, const struct error *err)
{
	call_cancel(watcher->call);
	watcher->call = NULL;
	watcher->end = *err;
	if (watcher->creator != NULL)
		errand_fail(watcher->creator, err);
}

/* The guest sends something every few seconds, so this also finds a forgotten watcher. */
static bool on_piece(void *context, const struct piece *piece)
{
	struct watcher *watcher = context;
	struct errand *creator = watcher->creator;
	auto_json json_t *events = json_array();
	struct error err;
	int result = changes_read(&watcher->changes, piece, events, &err);
	for (size_t i = 0; i < json_array_size(events); i++)
		text_list_add(&watcher->backlog, json_incref(json_array_get(events, i)));
	if (result == 0 && watcher->backlog.length > BACKLOG_BYTES_MAX)
		result = fail(&err, E_CONFLICT,
			      "too many changes were waiting, so the watch has ended; watch again, "
			      "and poll more often");
	if (result < 0) {
		watcher_end(watcher, &err);
	} else if (is_forgotten(watcher)) {
		watcher_free(watcher);
	} else if (creator != NULL && watcher->changes.directory != NULL) {
		watcher->creator = NULL;
		creator->free_state = NULL;
		errand_reply(creator, 200, json_pack("{s:s}", "watcherId", watcher->id));
	}
	return true;
}

static void on_done(void *context, const struct outcome *outcome)
{
	static const struct error gone = {.code = E_NOT_FOUND, .message = "the directory is gone"};
	struct watcher *watcher = context;
	watcher->call = NULL;
	watcher_end(watcher, outcome->err != NULL ? outcome->err : &gone);
}

/* Those that have ended give way to a new one. */
static bool make_room(const char *tenant)
{
	size_t count = 0;
	struct watcher *ended = NULL;
	for (struct watcher *watcher = LIST_FIRST(&watchers), *next; watcher != NULL;
	     watcher = next) {
		next = LIST_NEXT(watcher, entry);
		if (is_forgotten(watcher)) {
			watcher_free(watcher);
		} else if (strcmp(watcher->caller.tenant, tenant) == 0) {
			count++;
			ended = watcher->call == NULL ? watcher : ended;
		}
	}
	if (count >= TENANT_WATCHERS_MAX && ended != NULL)
		watcher_free(ended);
	return count < TENANT_WATCHERS_MAX || ended != NULL;
}

void e2b_create_watcher(struct errand *errand, json_t *message)
{
	static const struct call_events events = {.piece = on_piece, .done = on_done};
	if (!make_room(errand->caller.tenant)) {
		errand_refuse(errand, E_LIMIT_REACHED, "the tenant has %d watchers; stop one",
			      TENANT_WATCHERS_MAX);
		return;
	}
	struct watcher *watcher = mem_alloc(sizeof *watcher);
	*watcher = (struct watcher){
		.caller = errand->caller, .creator = errand, .polled_at = clock_steady_ms()};
	id_random(watcher->id, "w-", 32);
	text_copy(watcher->sandbox_uid, ID_SIZE, json_get_text(errand->sandbox, "uid", ""));
	LIST_INSERT_HEAD(&watchers, watcher, entry);
	errand->state = watcher;
	errand->free_state = watcher_free;

	auto_json json_t *args = changes_arguments(message);
	json_object_set(args, "sandbox", json_object_get(errand->sandbox, "id"));
	watcher->call = call_start(&(struct call_request){.operation = "watchFiles",
							  .args = args,
							  .caller = errand->caller,
							  .sandbox_uid = watcher->sandbox_uid},
				   &events, watcher);
}

/* Only for the token that made it. Without one, it finishes the errand. */
static struct watcher *find_watcher(struct errand *errand, const json_t *message)
{
	const char *id = json_get_text(message, "watcherId", "");
	struct watcher *watcher;
	LIST_FOREACH(watcher, &watchers, entry)
	if (strcmp(watcher->id, id) == 0 &&
	    strcmp(watcher->caller.token, errand->caller.token) == 0 &&
	    strcmp(watcher->sandbox_uid, json_get_text(errand->sandbox, "uid", "")) == 0)
		return watcher;
	errand_refuse(errand, E_NOT_FOUND,
		      "there is no such watcher: it was stopped or long unused, or the server "
		      "restarted; watch again");
	return NULL;
}

void e2b_get_watcher_events(struct errand *errand, json_t *message)
{
	struct watcher *watcher = find_watcher(errand, message);
	if (watcher == NULL)
		return;
	if (watcher->call == NULL && watcher->backlog.length == 0) {
		errand_fail(errand, &watcher->end);
		return;
	}
	text_list_reply(errand, "events", &watcher->backlog);
	watcher->polled_at = clock_steady_ms();
}

void e2b_remove_watcher(struct errand *errand, json_t *message)
{
	struct watcher *watcher = find_watcher(errand, message);
	if (watcher == NULL)
		return;
	watcher_free(watcher);
	errand_succeed(errand, NULL);
}
