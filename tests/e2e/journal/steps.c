/* Random histories of the real server's journal, beside a model of it. For a longer search:
 *
 *	JOURNAL_SEED=7 JOURNAL_ROUNDS=30 scripts/test journal_model
 */
#include "tests/e2e/audit/trail.h"
#include "tests/e2e/journal/puppet.h"
#include "tests/e2e/journal/reads.h"
#include "tests/e2e/journal/trims.h"

#include <sys/param.h>

#define SANDBOXES 2
#define PROCESSES_MAX (SANDBOXES * PUPPET_PROCESSES_MAX)
#define OPEN_PROCESSES_MAX 4
/* The server waits twice as long after each. */
#define RECONNECTS_MAX 3
#define DAY_MS (INT64_C(24) * 60 * 60 * 1000)

struct process {
	struct model model;
	struct puppet *puppet;
	struct puppet_process *in_guest;
	struct follower follower;
	int64_t time_ms;
	enum stream last_stream;
	bool is_settled;
};

struct scale {
	struct log_limits limits;
	size_t write_bytes_max;
	size_t steps; /* in a round */
	const char *sync;
};

static struct scale scale;
static struct random dice;
static struct puppet puppets[SANDBOXES];
static struct process *processes[PROCESSES_MAX];
static size_t process_count;
static int reconnects;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define each_process(process)                                                                      \
	for (struct process **at = processes, *process;                                            \
	     at < processes + process_count && (process = *at) != NULL; at++)
/* NOLINTEND(bugprone-macro-parentheses) */

static size_t below(size_t bound)
{
	return random_below(&dice, bound);
}

/* NULL if all have finished. */
static struct process *pick_unfinished(size_t *count)
{
	struct process *chosen = NULL;
	*count = 0;
	each_process (process)
		if (!process->model.is_finished && below(++*count) == 0)
			chosen = process;
	return chosen;
}

/* Catching up */

static bool has_status(const struct reply *shown, json_t *status)
{
	const char *name;
	json_t *value;
	json_object_foreach (status, name, value)
		if (!json_equal(value, json_of(shown, name)))
			return false;
	return true;
}

static void settle(struct process *process)
{
	struct model *model = &process->model;
	puppet_send(process->puppet, process->in_guest, SIZE_MAX);
	if (process->is_settled)
		return;
	json_t *status = model_status(model);
	struct reply *shown;
	for (int64_t since = clock_steady_ms();
	     !has_status(shown = api_get("%s", model->path), status);)
		wait_pause(model_place, text("%s in %s", text_of_json(status), shown->text), since);
	process->is_settled = true;
	check_log_cap(model, shown, scale.limits);
	if (model->is_closed)
		follower_end(&process->follower);
	follower_check(&process->follower, model);
}

/* Logs that one call sees closed have no known order. */
static void settle_all(void)
{
	each_process (process)
		settle(process);
	int64_t now = clock_wall_ms();
	each_process (process)
		if (process->model.is_closed && process->model.closed_at == 0) {
			process->model.closed_at = now;
			wait_until(clock_wall_ms() > now);
		}
}

/* What processes do */

static void add_event(struct process *process, int kind, const void *body, size_t length)
{
	puppet_add(process->in_guest, kind, process->time_ms, body, length);
	process->is_settled = false;
}

static void add_text_event(struct process *process, int kind, const char *body)
{
	add_event(process, kind, body, strlen(body));
}

/* Some of it compresses well, and some not at all. */
static void write_once(struct process *process)
{
	static uint8_t data[LINK_DATA_MAX];
	size_t lengths[] = {1, 1 + below(scale.write_bytes_max), scale.write_bytes_max};
	size_t length = lengths[below(COUNT(lengths))];
	random_fill(&dice, data, length);
	for (size_t i = below(2) == 0 ? 37 : length; i < length; i++)
		data[i] = data[i - 37];
	enum stream stream = below(3) == 0 ? ERR : OUT;
	bool is_later = below(4) > 0;
	process->time_ms += is_later ? 1000 : 0;
	model_write(&process->model, stream, data, length,
		    stream == process->last_stream && !is_later);
	process->last_stream = stream;
	add_event(process, stream == OUT ? EVENT_STDOUT : EVENT_STDERR, data, length);
}

static void end_further(struct process *process)
{
	struct model *model = &process->model;
	if (!model->has_ended) {
		model->has_ended = true;
		model->exit_code = (int)below(256);
		model->exit_offset = model_size(model);
		add_text_event(process, EVENT_EXITED,
			       text("{\"exit_code\": %d, \"reason\": \"exit\"}", model->exit_code));
	} else if (!model->is_closed) {
		model->is_closed = true;
		add_text_event(process, EVENT_CLOSED, "");
	} else {
		model->is_finished = true;
		add_text_event(process, EVENT_FINISHED, "");
	}
}

/* Steps */

static void delete_sandbox(struct puppet *puppet);

static void start(void)
{
	struct puppet *puppet = &puppets[below(SANDBOXES)];
	if (puppet->count == PUPPET_PROCESSES_MAX)
		delete_sandbox(puppet);
	const char *id = text("p%zu", puppet->count);
	bool is_in_doubt = below(8) == 0 && reconnects++ < RECONNECTS_MAX;
	struct process *process = processes[process_count++] = scratch_alloc(sizeof *process);
	*process = (struct process){
		.model = {.id = id, .path = text("%s/processes/%s", puppet->path, id)},
		.puppet = puppet,
		.in_guest = puppet_start(puppet, id, is_in_doubt),
	};
	add_text_event(process, EVENT_STARTED, "{\"pid\": 2}");
}

static void run_a_process(void)
{
	size_t unfinished;
	struct process *process = pick_unfinished(&unfinished);
	if (process == NULL || (unfinished < OPEN_PROCESSES_MAX && below(3) == 0)) {
		start();
		return;
	}
	if (process->model.is_closed || below(5) == 0)
		end_further(process);
	else
		for (size_t writes = 1 + below(10); writes > 0; writes--)
			write_once(process);
	puppet_send(process->puppet, process->in_guest, below(12));
}

static void repeat_events(void)
{
	size_t unfinished;
	struct process *process = pick_unfinished(&unfinished);
	if (process == NULL)
		return;
	process->in_guest->sent = below(process->in_guest->sent + 1);
	puppet_send(process->puppet, process->in_guest, below(20));
}

static void read_logs(void)
{
	settle_all();
	for (int i = 0; i < 4 && process_count > 0; i++)
		check_random_read(&processes[below(process_count)]->model, &dice);
}

static void follow(void)
{
	settle_all();
	size_t unfinished;
	struct process *process = pick_unfinished(&unfinished);
	if (process != NULL && !process->model.is_closed && process->follower.call == NULL &&
	    process->follower.reply == NULL)
		follower_begin(&process->follower, &process->model, &dice);
}

static void kill_server(void)
{
	server_kill();
	each_process (process) {
		follower_end(&process->follower);
		process->is_settled = false;
	}
}

static void start_server(const char *total_bytes)
{
	server_start("--log-bytes", text("%zu", scale.limits.bytes), "--log-head-bytes",
		     text("%zu", scale.limits.head_bytes), "--log-total-bytes", total_bytes,
		     "--sync", scale.sync);
	reconnects = 0;
	for (size_t i = 0; i < SANDBOXES && puppets[i].path != NULL; i++)
		puppet_reconnect(&puppets[i]);
}

static void crash(void)
{
	kill_server();
	start_server("1G");
}

static void cut_link(void)
{
	if (process_count == 0 || reconnects++ >= RECONNECTS_MAX)
		return;
	struct process *process = processes[below(process_count)];
	puppet_send_torn(process->puppet, process->in_guest, &dice);
	puppet_reconnect(process->puppet);
}

static void reboot(struct puppet *puppet)
{
	settle_all();
	each_process (process) {
		struct model *model = &process->model;
		if (process->puppet != puppet || model->is_finished)
			continue;
		model->is_lost = !model->has_ended;
		model->exit_offset = model->is_lost ? model_size(model) : model->exit_offset;
		model->is_cut_short = !model->is_closed;
		model->has_ended = model->is_closed = model->is_finished = true;
		process->is_settled = false;
	}
	puppet_reboot(puppet);
	settle_all();
}

static void reboot_a_sandbox(void)
{
	if (reconnects++ < RECONNECTS_MAX)
		reboot(&puppets[below(SANDBOXES)]);
}

/* With output still on its way. Later processes get the same ids, and may get the same keys. */
static void forget_sandbox(struct puppet *puppet)
{
	puppet_delete(puppet);
	size_t kept = 0;
	each_process (process) {
		if (process->puppet != puppet) {
			processes[kept++] = process;
			continue;
		}
		follower_end(&process->follower);
		assert_status(api_get("%s/output", process->model.path), 404);
		model_free(&process->model);
	}
	process_count = kept;
}

static void delete_sandbox(struct puppet *puppet)
{
	forget_sandbox(puppet);
	puppet_create(puppet, strrchr(puppet->path, '/') + 1);
}

static void delete_a_sandbox(void)
{
	delete_sandbox(&puppets[below(SANDBOXES)]);
}

static void take_step(void)
{
	static const struct {
		size_t weight;
		void (*take)(void);
	} steps[] = {
		{130, run_a_process}, {36, read_logs}, {12, repeat_events},   {8, cut_link},
		{8, follow},          {3, crash},      {2, reboot_a_sandbox}, {1, delete_a_sandbox},
	};
	size_t total = 0;
	size_t chosen = 0;
	for (size_t i = 0; i < COUNT(steps); i++)
		if (below(total += steps[i].weight) < steps[i].weight)
			chosen = i;
	steps[chosen].take();
}

/* Sweeps, which come a second apart and so only once in a round */

static size_t total_kept(bool with_finished)
{
	size_t total = 0;
	each_process (process)
		total += with_finished || !process->model.is_finished ? model_kept(&process->model)
								      : 0;
	return total;
}

static struct model **all_models(void)
{
	struct model **models = scratch_alloc((process_count + 1) * sizeof(struct model *));
	for (size_t i = 0; i < process_count; i++)
		models[i] = &processes[i]->model;
	return models;
}

/* So that a sweep has several to choose from. */
static void close_some_logs(void)
{
	for (int i = 0; i < 5; i++) {
		start();
		struct process *process = processes[process_count - 1];
		for (size_t writes = 4 + below(8); writes > 0; writes--)
			write_once(process);
		while (!process->model.is_finished)
			end_further(process);
		settle_all();
	}
}

static void backdate(struct process *process, int days)
{
	process->model.is_stale = true;
	process->model.closed_at -= days * DAY_MS;
	journal_query(text("UPDATE processes SET closed_at = closed_at - %lld WHERE id = '%s' AND"
			   " sandbox = (SELECT key FROM sandboxes WHERE id = '%s')",
			   (long long)(days * DAY_MS), process->model.id,
			   strrchr(process->puppet->path, '/') + 1));
}

static void sweep_by_age(void)
{
	close_some_logs();
	kill_server();
	each_process (process)
		if (process->model.is_closed && !process->model.is_stale && below(4) > 0)
			backdate(process, below(3) == 0 ? 13 : 15);
	start_server("1G");
	each_process (process)
		if (process->model.is_stale &&
		    process->model.closed_at < clock_wall_ms() - 14 * DAY_MS)
			await_expiry(&process->model);
}

static void sweep_by_total(void)
{
	close_some_logs();
	size_t closed = total_kept(true) - total_kept(false);
	size_t cap = total_kept(true) - below(below(2) == 0 ? closed : total_kept(true));
	kill_server();
	each_process (process)
		if (process->model.is_closed && !process->model.is_stale && below(4) == 0)
			backdate(process, 2);
	start_server(text("%zu", cap));
	await_total_cap(all_models(), cap, scale.limits);
	crash();
}

static void sweep_by_quota(void)
{
	size_t quota = 1 + below(total_kept(false) + 1);
	json_t *settings = pack("{s:{s:I}}", "quotas", "log_bytes", (json_int_t)quota);
	require(api("PUT", "/v1/tenants/default", .json = settings)->status / 100 == 2);
	await_quota(all_models(), quota, scale.limits);
	assert_status(api("PUT", "/v1/tenants/default", .json = pack("{}")), 200);
}

/* Rounds */

static void check_everything(void)
{
	each_process (process)
		process->is_settled = false;
	settle_all();
	each_process (process)
		check_whole_log(&process->model);
	assert_number(journal_query("SELECT log_bytes FROM totals"), total_kept(true));
	assert_intact();
}

static uint64_t setting(const char *name, uint64_t fallback)
{
	return getenv(name) != NULL ? strtoull(getenv(name), NULL, 10) : fallback;
}

static void take_steps(uint64_t seed, size_t count)
{
	static size_t taken;
	for (; count > 0; count--) {
		model_place = text("seed %llu, step %zu", (unsigned long long)seed, ++taken);
		take_step();
	}
	settle_all();
}

/* Later rounds take the other sweeps in turn. */
static void explore(struct scale chosen, size_t first_sweep)
{
	static void (*const sweeps[])(void) = {sweep_by_age, sweep_by_total, sweep_by_quota};
	uint64_t seed = setting("JOURNAL_SEED", 1);
	scale = chosen;
	dice.state = (seed * COUNT(sweeps) + first_sweep) ^ scale.write_bytes_max << 32;
	start_server("1G");
	for (size_t i = 0; i < SANDBOXES; i++)
		puppet_create(&puppets[i], text("s%zu", i));
	for (size_t round = 0; round < setting("JOURNAL_ROUNDS", 1); round++) {
		take_steps(seed, scale.steps);
		sweeps[(first_sweep + round) % COUNT(sweeps)]();
		assert_intact();
		take_steps(seed, scale.steps / 2);
		check_everything();
	}
	for (size_t i = 0; i < SANDBOXES; i++)
		forget_sandbox(&puppets[i]);
	assert_number(journal_query("SELECT log_bytes + (SELECT count(*) FROM chunks) FROM totals"),
		      0);
	assert_intact();
}

#define SMALL(sync) ((struct scale){{3000, 700}, 300, 130, sync})
/* Past a window, a batch and a slice, and past what retention counts as a small log. */
#define LARGE ((struct scale){{1200 * KIB, 300 * KIB}, LINK_DATA_MAX, 60, "normal"})

E2E(journal_model, with_logs_that_age)
{
	explore(SMALL("full"), 0);
}

E2E(journal_model, with_a_total_cap)
{
	explore(SMALL("normal"), 1);
}

E2E(journal_model, with_a_quota)
{
	explore(SMALL("normal"), 2);
}

E2E(journal_model, with_large_logs)
{
	explore(LARGE, 1);
}
