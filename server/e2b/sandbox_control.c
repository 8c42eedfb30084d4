/* Connecting, pausing, timeouts and killing. E2B's timeout is our ttl_s, except that it does not
 * run while the sandbox is paused. */
#include "base/clock.h"
#include "server/e2b/access_token.h"
#include "server/e2b/handlers.h"

#include <string.h>
#include <sys/param.h>

#define TIMEOUT_S_MAX 1000000000

static void reply_empty(struct errand *errand, json_t *result)
{
	errand_reply(errand, 204, NULL);
}

void e2b_kill(struct errand *errand, json_t *message)
{
	errand_call(errand, "deleteSandbox", NULL, reply_empty);
}

void e2b_health(struct errand *errand, json_t *message)
{
	if (e2b_is_paused(errand->sandbox))
		errand_fail_as(errand, 502, "unavailable", "the sandbox is paused");
	else
		reply_empty(errand, NULL);
}

/* Timeouts */

int64_t e2b_read_timeout(const json_t *message, int64_t fallback, struct error *err)
{
	const json_t *timeout = json_object_get(message, "timeout");
	if ((timeout == NULL || json_is_null(timeout)) && fallback >= 0)
		return fallback;
	double seconds = json_number_value(timeout);
	if (!json_is_number(timeout) || seconds < 0 || seconds > TIMEOUT_S_MAX)
		return fail(err, E_INVALID, "timeout must be a number of seconds");
	/* To us, 0 would mean never. */
	return MAX((int64_t)seconds, 1);
}

static bool pauses_on_timeout(const json_t *sandbox)
{
	return e2b_on_timeout(sandbox) != NULL && strcmp(e2b_on_timeout(sandbox), "pause") == 0;
}

/* As a ttl_s: 0 unless the template sets a bound. */
static int64_t longest_life(const json_t *sandbox)
{
	return json_get_int(sandbox, "max_ttl_s", 0);
}

static json_t *life_of(int64_t ttl_s)
{
	return json_pack("{s:I}", "ttl_s", (json_int_t)ttl_s);
}

void e2b_set_timeout(struct errand *errand, json_t *message)
{
	const json_t *sandbox = errand->sandbox;
	struct error err;
	int64_t ttl_s = e2b_read_timeout(message, -1, &err);
	bool is_spared = pauses_on_timeout(sandbox) ||
			 (e2b_on_timeout(sandbox) != NULL && e2b_is_paused(sandbox));
	if (ttl_s < 0)
		errand_fail(errand, &err);
	else
		errand_call(errand, "updateSandbox",
			    life_of(is_spared ? longest_life(sandbox) : ttl_s), reply_empty);
}

/* Pausing. errand->sandbox stays as it was found. */

static void reply_paused(struct errand *errand, json_t *result)
{
	if (e2b_is_paused(errand->sandbox))
		errand_refuse(errand, E_CONFLICT, "the sandbox is paused already");
	else
		reply_empty(errand, NULL);
}

/* A token that is limited to the sandbox may pause it, but not prolong its life. */
static void stop_the_clock(struct errand *errand, json_t *result)
{
	if (e2b_on_timeout(errand->sandbox) == NULL)
		reply_paused(errand, NULL);
	else
		errand_try(errand, "updateSandbox", life_of(longest_life(errand->sandbox)),
			   TOLERATE(E_FORBIDDEN), reply_paused);
}

static bool drops_memory(const struct errand *errand)
{
	return json_is_false(json_object_get(errand->message, "memory"));
}

static void suspend(struct errand *errand, json_t *result)
{
	bool to_disk = drops_memory(errand) && !e2b_is_paused(errand->sandbox);
	errand_call(errand, "suspendSandbox", json_pack("{s:s*}", "mode", to_disk ? "disk" : NULL),
		    stop_the_clock);
}

/* A suspend would leave an idle sandbox as it is, with nothing to show that it was paused. */
void e2b_pause(struct errand *errand, json_t *message)
{
	if (e2b_is_paused(errand->sandbox))
		suspend(errand, NULL);
	else
		errand_call(errand, "resumeSandbox", NULL, suspend);
}

/* Connecting */

static void reply_with_token(struct errand *errand, int status)
{
	json_t *token = access_token_make(errand);
	if (token == NULL) {
		errand_refuse(errand, E_INTERNAL, "OpenSSL could not seal an access token");
		return;
	}
	json_t *info = e2b_describe_sandbox(errand->sandbox);
	json_object_set_new(info, "envdAccessToken", token);
	errand_reply(errand, status, info);
}

static void reply_started(struct errand *errand, json_t *result)
{
	reply_with_token(errand, 201);
}

static void reply_running(struct errand *errand, json_t *result)
{
	reply_with_token(errand, 200);
}

/* An image may lack the home directory. Where it cannot be made, absolute paths still work. */
void e2b_hand_over(struct errand *errand, json_t *sandbox, bool started)
{
	json_incref(sandbox);
	json_decref(errand->sandbox);
	errand->sandbox = sandbox;
	errand_try(errand, "makeDirectory", json_pack("{s:s}", "path", E2B_HOME), ~0U,
		   started ? reply_started : reply_running);
}

/* A connect restarts the clock that a pause stopped. Otherwise it can only prolong a life. */
static bool takes_timeout(const json_t *sandbox, int64_t ttl_s)
{
	const char *expires_at = json_get_text(sandbox, "expires_at", NULL);
	char asked[TIME_TEXT_SIZE];
	if (pauses_on_timeout(sandbox))
		return false;
	if (e2b_on_timeout(sandbox) != NULL && (expires_at == NULL || e2b_is_paused(sandbox)))
		return true;
	return expires_at != NULL &&
	       strcmp(expires_at, clock_format(clock_wall_ms() + 1000 * ttl_s, asked)) < 0;
}

static void hand_over(struct errand *errand, json_t *updated)
{
	e2b_hand_over(errand, updated != NULL ? updated : errand->sandbox,
		      e2b_is_paused(errand->sandbox));
}

/* Only after the resume, or a failed one would leave a paused sandbox to expire. */
static void restart_the_clock(struct errand *errand, json_t *resumed)
{
	int64_t ttl_s = e2b_read_timeout(errand->message, TIMEOUT_DEFAULT_S, &(struct error){0});
	if (longest_life(errand->sandbox) != 0)
		ttl_s = MIN(ttl_s, longest_life(errand->sandbox));
	if (takes_timeout(errand->sandbox, ttl_s))
		errand_try(errand, "updateSandbox", life_of(ttl_s), TOLERATE(E_FORBIDDEN),
			   hand_over);
	else
		hand_over(errand, resumed);
}

static void resume(struct errand *errand, json_t *result)
{
	errand_call(errand, "resumeSandbox", NULL, restart_the_clock);
}

void e2b_connect(struct errand *errand, json_t *message)
{
	struct error err;
	if (e2b_read_timeout(message, TIMEOUT_DEFAULT_S, &err) < 0)
		errand_fail(errand, &err);
	else if (drops_memory(errand) && e2b_is_paused(errand->sandbox))
		errand_call(errand, "suspendSandbox", json_pack("{s:s}", "mode", "disk"), resume);
	else
		resume(errand, NULL);
}
