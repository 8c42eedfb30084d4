/* Checking a tenant's trail and logs, in slices that are each a short read transaction.
 *
 * First, every stored byte must lead to the hash that is stored with its chunk. Then the chain must
 * hold, and wherever an event gives a log's length and hash, the journal must agree. */
#include "sessions/audit/processes.h"
#include "sessions/audit/recording.h"
#include "sessions/handlers.h"
#include "sessions/sessions.h"
#include "sessions/store/db.h"
#include "sessions/store/former_rows.h"
#include "sessions/store/log_check.h"
#include "sessions/store/log_hash.h"
#include "sessions/store/store.h"

#include <inttypes.h>
#include <string.h>

#define SLICE_BYTES ((int64_t)(4 * MIB))

struct verification {
	const char *tenant;
	bool logs_are_done;
	struct audited_log log;
	uint64_t offset;
	uint64_t log_end; /* as it was when its check began; 0 between logs */
	int64_t log_count;

	struct chain_check chain;
	bool is_over;
	/* Of a fault in a log. */
	char sandbox[ID_SIZE];
	char process[ID_SIZE];
	struct error fault;
};

static int blame_log(struct verification *check, const char *sandbox, const char *process,
		     const char *what)
{
	text_copy(check->sandbox, sizeof check->sandbox, sandbox);
	text_copy(check->process, sizeof check->process, process);
	return fail(&check->fault, E_CONFLICT, "the log of process \"%s\" in sandbox \"%s\" %s",
		    process, sandbox, what);
}

/* Logs */

/* Reads the log's row afresh, since retention or a delete may have come between two slices. */
static bool find_log(struct db *db, const struct trail *trail, struct verification *check)
{
	struct audited_log same;
	if (check->offset < check->log_end && audited_log_read(db, check->log.process, &same) &&
	    same.sandbox == check->log.sandbox) {
		check->log = same;
		return true;
	}
	if (!audited_log_next(db, trail->tenant, &check->log))
		return false;
	check->offset = 0;
	check->log_end = log_offset(check->log.size, STREAM_BOTH);
	check->log_count += check->log.event != 0;
	return true;
}

static int check_log(struct db *db, const struct trail *trail, struct verification *check,
		     int64_t *budget)
{
	const struct audited_log *log = &check->log;
	*budget -= (int64_t)KIB;
	if (log->event == 0 || former_is_accounted_for(db, trail, log->origin.sandbox_uid)) {
		check->log_end = 0;
		return 0;
	}
	struct error err;
	if (log->event > trail->seq)
		return blame_log(check, log->origin.sandbox, log->id,
				 "was recorded in an event that the trail no longer has");
	if (log->event >= trail_first_seq(db, trail) && !audit_allows_gap(db, trail, log))
		return blame_log(check, log->origin.sandbox, log->id,
				 "lacks bytes, and no event says that retention dropped them");
	if (log_check(db, log, &check->offset, budget, &err) < 0)
		return blame_log(check, log->origin.sandbox, log->id, err.message);
	return 0;
}

static void check_logs(struct db *db, const struct trail *trail, struct verification *check)
{
	for (int64_t budget = SLICE_BYTES; budget > 0 && !check->logs_are_done;)
		check->logs_are_done =
			!find_log(db, trail, check) || check_log(db, trail, check, &budget) < 0;
}

/* Events */

static bool is_about_process(const struct chain_event *event)
{
	for (const char *const *type = process_event_types; *type != NULL; type++)
		if (strcmp(*type, event->type) == 0)
			return true;
	return false;
}

/* A hash that ends within the gap covers nothing that is stored, or only what the gap's own does.
 */
static bool has_hash(struct db *db, const struct audited_log *log, const json_t *described,
		     const char *length_member)
{
	uint64_t length = (uint64_t)json_get_int(described, length_member, 0);
	const char *expected = json_get_text(described, "sha256", "");
	char actual[CHAIN_HASH_SIZE];
	return length == 0 || (length > log->gap.from && length <= log->gap.to) ||
	       (log_sha256(db, log->process, length, actual) && strcmp(actual, expected) == 0);
}

static bool agrees(struct db *db, const struct audited_log *log, const json_t *output)
{
	int64_t size = (int64_t)log_offset(log->size, STREAM_BOTH);
	if (json_get_bool(output, "sealed") &&
	    (size != json_get_int(output, "bytes", 0) ||
	     (int64_t)log->size.stderr_bytes != json_get_int(output, "stderr_bytes", 0)))
		return false;
	return size >= json_get_int(output, "bytes", 0) && has_hash(db, log, output, "bytes") &&
	       has_hash(db, log, json_object_get(output, "gap"), "from");
}

static int compare_with_log(struct db *db, const struct trail *trail, struct verification *check,
			    const struct chain_event *event)
{
	if (!is_about_process(event) || event->payload == NULL ||
	    former_is_accounted_for(db, trail, event->sandbox_uid))
		return 0;
	auto_json json_t *payload =
		json_loadb(event->payload, event->payload_length, JSON_ALLOW_NUL, NULL);
	const char *process = json_get_text(payload, "process", "");
	struct audited_log log;
	bool found = audited_log_find(db, event, process, &log);
	if (found && log.event >= event->seq &&
	    agrees(db, &log, json_object_get(payload, "output")))
		return 0;
	check->chain.fault_seq = event->seq;
	auto_free char *what =
		mem_printf(found ? "is not what event %" PRId64 " says"
				 : "is gone since event %" PRId64 ", and no event says why",
			   event->seq);
	return blame_log(check, event->sandbox, process, what);
}

static void check_end(const struct trail *trail, struct verification *check, struct error *err)
{
	struct chain_check *chain = &check->chain;
	if (chain->last_seq < trail->seq) {
		chain->fault_seq = chain->last_seq + 1;
		fail(err, E_CONFLICT, "event %" PRId64 " is missing", chain->fault_seq);
	} else if (chain->last_seq > trail->seq ||
		   (trail->seq > 0 && strcmp(chain->last_hash, trail->hash) != 0)) {
		chain->fault_seq = chain->last_seq;
		fail(err, E_CONFLICT, "event %" PRId64 " is not the one that was added last",
		     chain->fault_seq);
	} else {
		chain_check_end(chain, err);
	}
}

/* A fault in the chain is reported rather than one in a log, which it may be the cause of. */
static void check_events(struct db *db, const struct trail *trail, struct verification *check)
{
	struct chain_check *chain = &check->chain;
	/* Retention has overtaken us, or else the new start will go unexplained. */
	if (trail_first_seq(db, trail) > chain->last_seq + 1)
		chain_check_reset(chain);
	sqlite3_stmt *rows = event_rows_open(db, trail, chain->last_seq, INT64_MAX);
	struct error err = {0};
	struct event_row row;
	size_t bytes = 0;
	for (int count = 0;
	     count < EVENT_SLICE_ROWS && bytes < EVENT_SLICE_BYTES && !check->is_over; count++) {
		if (event_rows_next(db, rows, trail, &row)) {
			bytes += row.event.payload_length;
			check->is_over = chain_check_event(chain, &row.event, &err) < 0;
		} else {
			check_end(trail, check, &err);
			check->is_over = true;
		}
		if (!check->is_over && check->fault.code == E_NONE)
			compare_with_log(db, trail, check, &row.event);
	}
	if (err.code != E_NONE) {
		check->fault = err;
		check->sandbox[0] = check->process[0] = '\0';
	}
}

/* The call */

static void run_slice(struct db *db, void *context)
{
	const struct call *call = context;
	struct verification *check = call->state;
	db_run(db, "BEGIN");
	struct trail trail = trail_find(db, check->tenant);
	if (!check->logs_are_done)
		check_logs(db, &trail, check);
	else
		check_events(db, &trail, check);
	db_run(db, "COMMIT");
}

static json_t *report(const struct verification *check)
{
	const struct chain_check *chain = &check->chain;
	json_t *fault = NULL;
	if (check->fault.code != E_NONE)
		fault = json_pack("{s:o, s:o?, s:o, s:o}", "message",
				  json_text_or_null(check->fault.message), "seq",
				  chain->fault_seq != 0 ? json_integer(chain->fault_seq) : NULL,
				  "sandbox", json_text_or_null(check->sandbox), "process",
				  json_text_or_null(check->process));
	return json_pack("{s:b, s:I, s:I, s:o, s:I, s:I, s:o?}", "ok", fault == NULL, "first_seq",
			 (json_int_t)chain->first_seq, "last_seq", (json_int_t)chain->last_seq,
			 "head", json_text_or_null(chain->last_hash), "erased",
			 (json_int_t)chain->erased, "logs", (json_int_t)check->log_count, "fault",
			 fault);
}

static void on_slice_done(void *context, const struct error *err)
{
	struct call *call = context;
	struct verification *check = call->state;
	json_t *result = err == NULL && check->is_over ? report(check) : NULL;
	bool is_unwanted = call->abandoned || sessions_are_stopping();
	if (err == NULL && result == NULL && !is_unwanted) {
		store_read(run_slice, on_slice_done, call);
		return;
	}
	chain_check_reset(&check->chain);
	if (err != NULL)
		call_fail(call, err);
	else if (result != NULL)
		call_succeed(call, result);
	else
		call_give_up(call);
}

void verify_events(struct call *call)
{
	const char *tenant = audit_choose_trail(call);
	if (tenant == NULL)
		return;
	struct verification *check = call_new_state(call, sizeof *check);
	check->tenant = tenant;
	check->chain.wanted_head = json_get_text(call->args, "head", NULL);
	store_read(run_slice, on_slice_done, call);
}
