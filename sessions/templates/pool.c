/* A new server deletes the members that it finds, so nothing about a pool is recorded. */
#include "sessions/templates/pool.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/loop.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/sessions.h"
#include "sessions/templates/own.h"
#include "sessions/templates/setup.h"

#include <string.h>

/* After a claim, so that its first command does not compete with a boot. */
#define FILL_DELAY_MS 20
#define CHECK_MS 1000
#define RETRY_MS 30000
#define STARTING_MAX 2

struct pool {
	char name[ID_SIZE];
	json_t *template;
	struct sandbox **members; /* oldest first; each holds a reference */
	size_t count;
	size_t wanted;
	struct timer *timer;
	struct error failure;
	int64_t retry_at;
};

static struct map pools; /* by the template's name */
static size_t member_count;
static bool are_closed;

static struct sandbox *take_member(struct pool *pool, size_t index)
{
	struct sandbox *member = pool->members[index];
	pool->count--;
	member_count--;
	memmove(pool->members + index, pool->members + index + 1,
		(pool->count - index) * sizeof(struct sandbox *));
	return member;
}

static void delete_member(struct pool *pool, size_t index)
{
	struct sandbox *member = take_member(pool, index);
	if (!sessions_are_stopping())
		sandbox_delete(member);
	sandbox_release(member);
}

static bool is_ready(const struct sandbox *member)
{
	return sandbox_takes_work(member) && !member->busy;
}

/* Returns how many are starting. */
static size_t drop_the_dead(struct pool *pool)
{
	size_t starting = 0;
	for (size_t i = pool->count; i-- > 0;) {
		const struct sandbox *member = pool->members[i];
		if (member->failures > 0) {
			pool->failure = member->failure;
			pool->retry_at = clock_steady_ms() + RETRY_MS;
			log_warn("pool_not_filled", "template", pool->name, "error",
				 member->failure.message);
		}
		if (member->row.state == SANDBOX_STARTING)
			starting++;
		else if (member->row.state != SANDBOX_RUNNING || are_closed)
			delete_member(pool, i);
	}
	return starting;
}

static void tend(void *context)
{
	struct pool *pool = context;
	size_t starting = drop_the_dead(pool);
	struct snapshot *snapshot;
	struct error ignored;
	enum setup_state setup = setup_result(pool->name, &snapshot, &ignored);
	bool can_fill = setup == SETUP_READY && !are_closed && clock_steady_ms() >= pool->retry_at;
	for (; can_fill && pool->count < pool->wanted && starting < STARTING_MAX; starting++) {
		char id[ID_SIZE];
		id_random(id, "warm-", 12);
		pool->failure.code = E_NONE;
		member_count++;
		pool->members[pool->count++] =
			own_sandbox_start(pool->name, pool->template, id, NULL, snapshot);
	}
	timer_start(pool->timer, starting > 0 || setup == SETUP_RUNNING ? FILL_DELAY_MS : CHECK_MS);
}

static void pool_free(struct pool *pool)
{
	while (pool->count > 0)
		delete_member(pool, pool->count - 1);
	map_remove(&pools, TEXT_KEY(pool->name));
	timer_free(pool->timer);
	json_decref(pool->template);
	free(pool->members);
	free(pool);
}

void pool_review(const char *name, const json_t *template)
{
	struct pool *pool = map_get(&pools, TEXT_KEY(name));
	if (pool != NULL && pool->failure.code == E_NONE && json_equal(pool->template, template))
		return;
	if (pool != NULL)
		pool_free(pool);
	size_t wanted = (size_t)json_get_int(template, "warm", 0);
	if (wanted == 0)
		return;
	pool = mem_alloc(sizeof *pool);
	text_copy(pool->name, sizeof pool->name, name);
	pool->template = json_incref((json_t *)template);
	pool->members = mem_alloc(wanted * sizeof(struct sandbox *));
	pool->wanted = wanted;
	pool->timer = timer_new(tend, pool);
	map_put(&pools, TEXT_KEY(name), pool);
	timer_start(pool->timer, 0);
}

void pool_describe(const char *name, json_t *status)
{
	const struct pool *pool = map_get(&pools, TEXT_KEY(name));
	if (pool == NULL)
		return;
	json_int_t ready = 0;
	for (size_t i = 0; i < pool->count; i++)
		ready += is_ready(pool->members[i]);
	json_object_set_new(status, "warm_ready", json_integer(ready));
	if (pool->failure.code != E_NONE)
		json_object_set_new(status, "warm_error", json_from_text(pool->failure.message));
}

size_t pools_member_count(void)
{
	return member_count;
}

void pools_set_closed(bool closed)
{
	are_closed = closed;
}

void pools_stop(void)
{
	for (struct pool *pool; (pool = map_any(&pools)) != NULL;)
		pool_free(pool);
}

static bool is_same(const json_t *one, const json_t *other, const char *name)
{
	one = json_object_get(one, name);
	other = json_object_get(other, name);
	return one == other || json_equal(one, other);
}

static bool can_become(const struct sandbox *member, const json_t *wanted, const char *limit)
{
	const json_t *present = json_object_get(member->row.settings, "limits");
	return is_same(present, wanted, limit) ||
	       (member->backend->tighten != NULL &&
		json_number_value(json_object_get(wanted, limit)) <=
			json_number_value(json_object_get(present, limit)));
}

static bool fits(const struct sandbox *member, const json_t *settings)
{
	const json_t *present = json_object_get(member->row.settings, "limits");
	const json_t *wanted = json_object_get(settings, "limits");
	return is_same(member->row.settings, settings, "mounts") &&
	       is_same(member->row.settings, settings, "tools") &&
	       is_same(present, wanted, "pids") && is_same(present, wanted, "disk_mb") &&
	       can_become(member, wanted, "memory_mb") && can_become(member, wanted, "cpus");
}

struct sandbox *pool_take(const json_t *settings)
{
	const char *name = settings_template(settings);
	struct pool *pool = map_get(&pools, TEXT_KEY(name));
	for (size_t i = 0; pool != NULL && i < pool->count; i++) {
		if (!is_ready(pool->members[i]) || !fits(pool->members[i], settings))
			continue;
		if (pool->count == pool->wanted)
			timer_start(pool->timer, FILL_DELAY_MS);
		return take_member(pool, i);
	}
	return NULL;
}
