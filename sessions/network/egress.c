#include "sessions/network/egress.h"

#include "base/clock.h"
#include "base/log.h"
#include "sessions/audit/audit.h"
#include "sessions/handlers.h"
#include "sessions/link/link.h"
#include "sessions/metrics/metrics.h"
#include "sessions/sandbox.h"
#include "sessions/secrets/grants.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

#include <string.h>

#define REFUSALS_MAX 64

/* Refusals, oldest first: [{target, reason, count, time}] */

struct saving {
	struct sandbox *sandbox;
	char *text;
};

static void save_refusals(struct sandbox *sandbox);

static void write_refusals(struct db *db, void *context)
{
	struct saving *saving = context;
	sandbox_row_set_refusals(db, saving->sandbox->row.key, saving->text);
}

static void on_refusals_written(void *context, const struct error *err)
{
	struct saving *saving = context;
	struct sandbox *sandbox = saving->sandbox;
	bool more = sandbox->unsaved_refusals > 1;
	sandbox->unsaved_refusals = 0;
	if (more)
		save_refusals(sandbox);
	sandbox_release(sandbox);
	free(saving->text);
	free(saving);
}

/* One write at a time, however fast they come. */
static void save_refusals(struct sandbox *sandbox)
{
	if (sandbox->unsaved_refusals++ > 0 || sessions_are_stopping())
		return;
	struct saving *saving = mem_alloc(sizeof *saving);
	saving->sandbox = sandbox_retain(sandbox);
	saving->text = json_dumps(sandbox->row.refusals, JSON_COMPACT);
	store_write(write_refusals, on_refusals_written, saving);
}

static void add_refusal(struct sandbox *sandbox, const char *target, const char *reason)
{
	if (sandbox->row.refusals == NULL)
		sandbox->row.refusals = json_array();
	json_t *refusals = sandbox->row.refusals;
	int64_t count = 1;
	for (size_t i = 0; i < json_array_size(refusals) && count == 1; i++)
		if (json_text_is(json_array_get(refusals, i), "target", target)) {
			count += json_get_int(json_array_get(refusals, i), "count", 1);
			json_array_remove(refusals, i);
		}
	if (json_array_size(refusals) == REFUSALS_MAX)
		json_array_remove(refusals, 0);
	json_array_append_new(refusals,
			      json_pack("{s:s, s:o, s:I, s:I}", "target", target, "reason",
					json_from_text(reason), "count", (json_int_t)count, "time",
					(json_int_t)clock_wall_ms()));
	log_debug("egress_refused", "sandbox", sandbox->row.id, "target", target, "reason", reason);
	save_refusals(sandbox);
}

void egress_record_refusal(const char *uid, const struct target *target, const char *reason)
{
	struct sandbox *sandbox = sandbox_find_by_uid(uid);
	char text[TARGET_TEXT_SIZE];
	metrics_note_egress(false);
	if (sandbox == NULL)
		return;
	add_refusal(sandbox, target_format(target, text), reason);
	audit_count(.type = "egress.refused", .sandbox = sandbox,
		    .payload = json_pack("{s:s, s:o}", "target", text, "reason",
					 json_from_text(reason)));
}

void egress_record_connection(const char *uid, const struct target *target)
{
	struct sandbox *sandbox = sandbox_find_by_uid(uid);
	char text[TARGET_TEXT_SIZE];
	metrics_note_egress(true);
	if (sandbox != NULL)
		audit_count(.type = "egress.allowed", .sandbox = sandbox,
			    .payload = json_pack("{s:s}", "target", target_format(target, text)));
}

void egress_record_secret(const char *uid, const struct target *target, const char *method,
			  const char *secret, bool is_sent)
{
	struct sandbox *sandbox = sandbox_find_by_uid(uid);
	char text[TARGET_TEXT_SIZE];
	if (sandbox != NULL)
		audit_count(.type = is_sent ? "secret.used" : "secret.withheld", .sandbox = sandbox,
			    .payload = json_pack("{s:s, s:s, s:s}", "target",
						 target_format(target, text), "secret", secret,
						 "method", method));
}

json_t *egress_refused_since(const struct sandbox *sandbox, int64_t since_ms)
{
	json_t *targets = json_array();
	size_t index;
	json_t *refusal;
	json_array_foreach (sandbox->row.refusals, index, refusal)
		if (json_get_int(refusal, "time", 0) >= since_ms)
			json_array_append(targets, json_object_get(refusal, "target"));
	return targets;
}

void list_refusals(struct call *call)
{
	json_t *items = json_array();
	size_t index;
	json_t *refusal;
	json_array_foreach (call->sandbox->row.refusals, index, refusal) {
		char time[TIME_TEXT_SIZE];
		json_t *item = json_copy(refusal);
		json_object_set_new(
			item, "time",
			json_string(clock_format(json_get_int(refusal, "time", 0), time)));
		json_array_insert_new(items, 0, item);
	}
	call_succeed_page(call, items, 0);
}

/* The guest's listeners */

static void on_listening(void *context, const struct outcome *outcome)
{
	struct sandbox *sandbox = context;
	const json_t *taken = json_object_get(outcome->result, "taken");
	for (size_t i = 0; i < json_array_size(taken) && i < REFUSALS_MAX; i++) {
		int port = (int)json_integer_value(json_array_get(taken, i));
		struct target target;
		char text[TARGET_TEXT_SIZE];
		auto_free char *reason = mem_printf(
			"port %d, which should lead there, is in use in the sandbox", port);
		if (policy_find_forward(sandbox_setting(sandbox, "egress"), port, &target))
			add_refusal(sandbox, target_format(&target, text), reason);
	}
	sandbox_release(sandbox);
}

void egress_apply(struct sandbox *sandbox)
{
	if (!link_is_ready(sandbox->link))
		return;
	static const struct call_events events = {.done = on_listening};
	json_t *policy = sandbox_setting(sandbox, "egress");
	json_t *args = json_pack("{s:o, s:o*}", "ports", policy_ports(policy), "trust",
				 grants_describe(sandbox));
	sandbox_call(sandbox, "setListeners", args, &events, sandbox_retain(sandbox));
	sessions_settings->egress_changed(sandbox->row.id, sandbox->row.uid, policy);
}
