#include "sessions/retention.h"

#include "base/log.h"
#include "sessions/audit/processes.h"
#include "sessions/idempotency.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/store/access_rows.h"
#include "sessions/store/key_rows.h"
#include "sessions/store/store.h"
#include "sessions/wall_clock.h"

#include <sys/param.h>

#define SWEEP_INTERVAL_MS 1000
#define SWEEP_AFTER_BYTES (4 * MIB)
#define SLICE_LOGS_MAX 256
#define FRESH_MS (INT64_C(24) * 60 * 60 * 1000)
/* While output is arriving it fills the free pages, so moving them would be wasted work. */
#define FREE_BYTES_WHEN_BUSY (256 * MIB)
#define FREE_BYTES_WHEN_QUIET (256 * KIB)

struct trimmed_log {
	struct stored_log log;
	struct log_gap gap;
};

/* One slice of the work. Only one is with the store at a time. */
static struct {
	bool quiet;
	/* What has an earlier time is past its age. */
	struct {
		int64_t fresh_logs, logs, events, keys;
	} cutoff;
	bool has_more;
	size_t trimmed_count;
	struct trimmed_log trimmed[SLICE_LOGS_MAX];
} slice;

static struct timer *sweep_timer;
static bool sweeping;
static size_t stored_since_sweep;

static uint64_t head_bytes(void)
{
	return MIN(sessions_settings->log_head_bytes, sessions_settings->log_bytes / 2);
}

uint64_t retention_newest_kept(uint64_t size)
{
	return size > sessions_settings->log_bytes ? sessions_settings->log_bytes - head_bytes()
						   : 0;
}

bool retention_cap_log(struct db *db, int64_t process, uint64_t size, struct log_gap *gap)
{
	if (size <= sessions_settings->log_bytes)
		return false;
	/* More than any one commit adds, so this keeps up. */
	int64_t budget = 4 * TRIM_SLICE_BYTES;
	*gap = log_drop_middle(db, process, head_bytes(), size - retention_newest_kept(size),
			       &budget);
	return true;
}

/* Takes the middle, and the head only when there is no middle left. */
static struct log_gap shorten_open_log(struct db *db, const struct stored_log *log, uint64_t excess,
				       int64_t *budget)
{
	int64_t allowed = MIN(*budget, (int64_t)excess);
	int64_t left = allowed;
	uint64_t head = MIN(head_bytes(), sessions_settings->log_total_bytes / 4);
	struct log_gap gap = log_drop_middle(db, log->process, head, log->size, &left);
	if (left == allowed)
		gap = log_drop_all(db, log->process, &left);
	*budget -= allowed - left;
	return gap;
}

/* Small logs that closed lately go last: dropping them frees little, and they are what a flood's
 * neighbours are about to read. */
static bool choose_log_for_room(struct db *db, struct stored_log *log)
{
	return (log_find_oldest_closed(db, log) && log->closed_at < slice.cutoff.fresh_logs) ||
	       log_find_oldest_large_closed(db, log) ||
	       (log_find_largest_open(db, log) && log->kept > LOG_SMALL_BYTES) ||
	       log_find_oldest_closed(db, log) || log_find_largest_open(db, log);
}

/* Returns false if every log is within its limits. */
static bool trim_one_log(struct db *db, struct trimmed_log *trimmed, int64_t *budget)
{
	struct stored_log *log = &trimmed->log;
	uint64_t over_quota = slice.trimmed_count == 0 ? tenant_find_flood(db, log) : 0;
	if (over_quota > 0) {
		trimmed->gap = shorten_open_log(db, log, over_quota, budget);
		audit_log_trimmed(db, log->process);
		return true;
	}
	uint64_t total = log_total_bytes(db);
	uint64_t excess = total - MIN(total, sessions_settings->log_total_bytes);
	bool expired = log_find_oldest_closed(db, log) && log->closed_at < slice.cutoff.logs;
	if (!expired && (excess == 0 || !choose_log_for_room(db, log)))
		return false;
	trimmed->gap = log->closed_at != 0 ? log_drop_all(db, log->process, budget)
					   : shorten_open_log(db, log, excess, budget);
	audit_log_trimmed(db, log->process);
	return true;
}

static void run_slice(struct db *db, void *context)
{
	int64_t budget = TRIM_SLICE_BYTES;
	slice.trimmed_count = 0;
	while (budget > 0 && slice.trimmed_count < SLICE_LOGS_MAX &&
	       trim_one_log(db, &slice.trimmed[slice.trimmed_count], &budget))
		slice.trimmed_count++;
	slice.has_more = event_rows_expire(db, slice.cutoff.events, sessions_settings->audit_age_ms,
					   sessions_settings->audit_bytes) ||
			 budget < TRIM_SLICE_BYTES || key_rows_expire(db, slice.cutoff.keys);
	if (!slice.has_more &&
	    journal_free_bytes(db) > (slice.quiet ? FREE_BYTES_WHEN_QUIET : FREE_BYTES_WHEN_BUSY)) {
		journal_shrink(db);
		slice.has_more = true;
	}
}

static void update_active_process(const struct trimmed_log *trimmed)
{
	const struct sandbox *sandbox = sandbox_find_by_key(trimmed->log.sandbox);
	struct process *process =
		sandbox == NULL ? NULL : process_find_active(sandbox, trimmed->log.id);
	if (process != NULL)
		process->row.gap = trimmed->gap;
}

static void sweep(bool quiet);

static void on_slice_done(void *context, const struct error *err)
{
	sweeping = false;
	if (err != NULL)
		log_warn("retention_failed", "error", err->message);
	for (size_t i = 0; err == NULL && i < slice.trimmed_count; i++)
		update_active_process(&slice.trimmed[i]);
	if (sweep_timer == NULL)
		return;
	if (err == NULL && slice.has_more)
		sweep(slice.quiet);
	else
		timer_start(sweep_timer, SWEEP_INTERVAL_MS);
}

static void sweep(bool quiet)
{
	timer_stop(sweep_timer);
	sweeping = true;
	stored_since_sweep = 0;
	slice.quiet = quiet;
	slice.cutoff.fresh_logs = wall_clock_cutoff(FRESH_MS);
	slice.cutoff.logs = wall_clock_cutoff((int64_t)sessions_settings->log_age_ms);
	slice.cutoff.events = wall_clock_cutoff((int64_t)sessions_settings->audit_age_ms);
	slice.cutoff.keys = wall_clock_cutoff(IDEMPOTENCY_KEY_LIFE_MS);
	store_write_bulk(MIB, run_slice, on_slice_done, NULL);
}

static void on_sweep_timer(void *context)
{
	sweep(true);
}

void retention_note_stored(size_t bytes)
{
	stored_since_sweep += bytes;
	if (stored_since_sweep >= SWEEP_AFTER_BYTES && !sweeping && sweep_timer != NULL)
		sweep(false);
}

void retention_start(void)
{
	sweep_timer = timer_new(on_sweep_timer, NULL);
	timer_start(sweep_timer, SWEEP_INTERVAL_MS);
}

void retention_stop(void)
{
	timer_free(sweep_timer);
	sweep_timer = NULL;
}
