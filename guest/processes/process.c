#include "guest/processes/process.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/signals.h"
#include "guest/network/trust.h"
#include "guest/processes/keeper.h"
#include "guest/processes/oom.h"
#include "guest/processes/stdio.h"

#include <inttypes.h>
#include <sys/param.h>

/* A kill is repeated, ever more slowly, until no descendant is left. */
#define SWEEP_FIRST_MS 2
#define SWEEP_SLOWEST_MS 1000
/* Until sweeps are this far apart, a killed process's exit waits for its descendants to go too. */
#define SWEEP_PATIENCE_MS 128

/* The last event of a process's life that has been reported. */
enum stage {
	STAGE_NEW,
	STAGE_STARTED,
	STAGE_EXITED,
	STAGE_CLOSED,
	STAGE_FINISHED
};

struct process {
	char *id;
	uint32_t channel;
	struct buf holding; /* the payload of its HOLDING frame */
	enum stage stage;
	struct keeper keeper;
	struct stdio stdio;
	struct shell_session session;
	uint64_t early_signals; /* a bit for each that came before the start */
	struct timer timeout;
	bool timeout_ends_at_exit;
	int64_t paused_timeout_ms;  /* what is left of it, or 0 unless it is paused */
	const char *killed_because; /* set if the guest itself killed a running leader */
	uint64_t oom_kills;         /* at its start */
	struct timer sweep;
	int64_t sweep_delay_ms;
	TAILQ_ENTRY(process) entry;
};

static TAILQ_HEAD(, process) processes = TAILQ_HEAD_INITIALIZER(processes);
static struct map processes_by_id;
static struct map processes_by_channel;
static bool stopping;

static void report_start(struct process *process)
{
	struct output *output = &process->stdio.output;
	const struct error *failure = process->keeper.failure;
	if (failure != NULL) {
		stdio_explain_failure(&process->stdio, failure->message);
		return;
	}
	output_report(output, EVENT_STARTED, json_pack("{s:i}", "pid", process->keeper.leader_pid));
	if (process->stdio.terminal.master >= 0)
		output_report(output, EVENT_RESIZED, terminal_size(&process->stdio.terminal));
	output_begin(output);
	struct error err;
	for (int signal = 1; process->early_signals >> signal != 0; signal++)
		if (process->early_signals >> signal & 1)
			keeper_signal(&process->keeper, signal, &err);
}

/* Once for each process. */
static const char *exit_reason(const struct process *process)
{
	/* A shell whose command was killed exits with the same code. */
	bool killed_by_us = process->sweep_delay_ms > 0;
	bool suspect = process->keeper.exit_code == EXIT_SIGNAL_BASE + SIGKILL && !killed_by_us;
	if (oom_end(process->oom_kills, suspect))
		return "oom";
	if (process->keeper.failure != NULL)
		return "spawn_failed";
	if (process->killed_because != NULL && process->keeper.signal == SIGKILL)
		return process->killed_because;
	return process->keeper.signal != 0 ? "signal" : "exit";
}

static void report_exit(struct process *process)
{
	const struct keeper *keeper = &process->keeper;
	stdio_leader_exited(&process->stdio);
	json_t *report = shell_session_finish(&process->session, keeper->signal == 0);
	if (report != NULL)
		output_report(&process->stdio.output, EVENT_SESSION, report);
	output_report(&process->stdio.output, EVENT_EXITED,
		      json_pack("{s:i, s:o*, s:s, s:o*}", "exit_code", keeper->exit_code, "signal",
				keeper->signal != 0 ? json_integer(keeper->signal) : NULL, "reason",
				exit_reason(process), "writers",
				input_describe_writers(&process->stdio.input)));
}

static bool has_exited(const struct process *process)
{
	bool dying =
		timer_is_running(&process->sweep) && process->sweep_delay_ms < SWEEP_PATIENCE_MS;
	return process->keeper.stage >= (dying ? KEEPER_DONE : KEEPER_OUTLIVED);
}

/* Reports whatever has become true, in the order that the link promises. */
static void advance(struct process *process)
{
	struct output *output = &process->stdio.output;
	if (process->stage == STAGE_NEW && process->keeper.stage != KEEPER_STARTING) {
		process->stage = STAGE_STARTED;
		report_start(process);
	}
	if (process->stage == STAGE_STARTED && has_exited(process)) {
		process->stage = STAGE_EXITED;
		report_exit(process);
	}
	if (process->stage == STAGE_EXITED && process->keeper.stage == KEEPER_DONE)
		stdio_all_exited(&process->stdio);
	if (process->stage == STAGE_EXITED && !output_is_open(output)) {
		process->stage = STAGE_CLOSED;
		terminal_close(&process->stdio.terminal);
		output_report(output, EVENT_CLOSED, NULL);
	}
	if (process->stage == STAGE_CLOSED && process->keeper.stage == KEEPER_DONE) {
		process->stage = STAGE_FINISHED;
		output_report(output, EVENT_FINISHED, NULL);
	}
}

static void keeper_changed(struct keeper *keeper)
{
	advance(container_of(keeper, struct process, keeper));
}

static void stream_ended(struct output *output)
{
	advance(container_of(output, struct process, stdio.output));
}

static int kill_all(struct process *process, int64_t next_sweep_ms, struct error *err)
{
	if (process->keeper.stage == KEEPER_DONE)
		return 0;
	process->sweep_delay_ms = MIN(next_sweep_ms, SWEEP_SLOWEST_MS);
	timer_start(&process->sweep, process->sweep_delay_ms);
	return keeper_signal(&process->keeper, SIGKILL, err);
}

static void sweep_again(struct timer *timer)
{
	struct process *process = container_of(timer, struct process, sweep);
	struct error err;
	kill_all(process, 2 * process->sweep_delay_ms, &err);
	advance(process);
}

static void kill_because(struct process *process, const char *reason)
{
	struct error err;
	if (process->killed_because == NULL && !process->keeper.has_status)
		process->killed_because = reason;
	kill_all(process, SWEEP_FIRST_MS, &err);
}

static void time_out(struct timer *timer)
{
	struct process *process = container_of(timer, struct process, timeout);
	if (!process->timeout_ends_at_exit || !process->keeper.has_status)
		kill_because(process, "timeout");
}

void processes_stop(void)
{
	stopping = true;
	struct process *process;
	TAILQ_FOREACH (process, &processes, entry)
		kill_because(process, LINK_REASON_STOPPED);
}

static bool any_is_before(enum stage stage)
{
	const struct process *process;
	TAILQ_FOREACH (process, &processes, entry)
		if (process->stage < stage)
			return true;
	return false;
}

bool processes_are_starting(void)
{
	return any_is_before(STAGE_STARTED);
}

bool processes_are_running(void)
{
	return any_is_before(STAGE_FINISHED);
}

void processes_drain(void)
{
	struct process *process;
	TAILQ_FOREACH (process, &processes, entry) {
		if (process->stage != STAGE_NEW)
			output_drain(&process->stdio.output);
		advance(process);
	}
}

void processes_pause_timeouts(void)
{
	struct process *process;
	TAILQ_FOREACH (process, &processes, entry) {
		if (timer_is_running(&process->timeout))
			process->paused_timeout_ms =
				MAX(1, process->timeout.due_ms - clock_steady_ms());
		timer_stop(&process->timeout);
	}
}

void processes_resume_timeouts(void)
{
	struct process *process;
	TAILQ_FOREACH (process, &processes, entry) {
		if (process->paused_timeout_ms > 0)
			timer_start(&process->timeout, process->paused_timeout_ms);
		process->paused_timeout_ms = 0;
	}
}

static int launch(struct process *process, json_t *request, struct error *err)
{
	int ends[STDIO_ENDS] = {-1, -1, -1, -1};
	json_object_set_new(request, "env", trust_add_variables(json_object_get(request, "env")));
	int result = stdio_open(&process->stdio, request, ends, err);
	if (result == 0)
		result = shell_session_open(&process->session, request, err);
	if (result == 0)
		result = keeper_start(&process->keeper, request, ends, &process->session, err);
	for (size_t i = 0; i < COUNT(ends); i++)
		fd_close(&ends[i]);
	int64_t timeout_ms = json_get_int(request, "timeout_ms", 0);
	process->timeout_ends_at_exit = json_get_bool(request, "timeout_ends_at_exit");
	if (timeout_ms > 0)
		timer_start(&process->timeout, timeout_ms);
	return result;
}

static struct process *process_new(const char *id, uint32_t channel, struct buf holding)
{
	struct process *process = mem_alloc(sizeof *process);
	process->id = mem_strdup(id);
	process->channel = channel;
	process->holding = holding;
	process->oom_kills = oom_begin();
	process->timeout.fire = time_out;
	process->sweep.fire = sweep_again;
	shell_session_init(&process->session);
	keeper_init(&process->keeper, keeper_changed);
	stdio_init(&process->stdio, channel, stream_ended);
	TAILQ_INSERT_TAIL(&processes, process, entry);
	map_put(&processes_by_id, TEXT_KEY(id), process);
	map_put(&processes_by_channel, NUMBER_KEY(channel), process);
	return process;
}

static void process_free(struct process *process)
{
	TAILQ_REMOVE(&processes, process, entry);
	map_remove(&processes_by_id, TEXT_KEY(process->id));
	map_remove(&processes_by_channel, NUMBER_KEY(process->channel));
	timer_stop(&process->timeout);
	timer_stop(&process->sweep);
	stdio_free(&process->stdio);
	keeper_free(&process->keeper);
	buf_free(&process->holding);
	free(process->id);
	free(process);
}

int process_start(uint32_t channel, json_t *request, struct error *err)
{
	const char *id = json_get_text(request, "id", NULL);
	if (id == NULL)
		return fail(err, E_INVALID, "a START has no id");
	if (map_get(&processes_by_id, TEXT_KEY(id)) != NULL)
		return 0;
	if (map_get(&processes_by_channel, NUMBER_KEY(channel)) != NULL)
		return fail(err, E_INVALID, "channel %u already has a process", channel);
	if (processes_by_id.count == LINK_PROCESSES_MAX)
		return fail(err, E_LIMIT_REACHED, "%d processes are held already",
			    LINK_PROCESSES_MAX);
	auto_json json_t *identity =
		json_pack("{s:s, s:O*}", "id", id, "note", json_object_get(request, "note"));
	auto_buf struct buf holding = {0};
	json_append(&holding, identity);
	if (holding.length > LINK_GUEST_PAYLOAD_MAX)
		return fail(err, E_TOO_LARGE, "a START's note is too long to hand back");

	struct process *process = process_new(id, channel, buf_take(&holding));
	struct error failure;
	if (launch(process, request, &failure) < 0) {
		/* Whatever was missing here, it was not the program. */
		failure.code = E_UNAVAILABLE;
		keeper_fail(&process->keeper, &failure);
		advance(process);
	}
	if (stopping)
		kill_because(process, LINK_REASON_STOPPED);
	return 0;
}

int process_acknowledge(uint32_t channel, uint64_t sequence, struct error *err)
{
	struct process *process = map_get(&processes_by_channel, NUMBER_KEY(channel));
	if (process == NULL)
		return 0;
	uint64_t last = process->stdio.output.events.last_sequence;
	if (sequence > last)
		return fail(err, E_INVALID, "event %" PRIu64 " of %s has not happened", sequence,
			    process->id);
	output_acknowledge(&process->stdio.output, sequence);
	if (process->stage == STAGE_FINISHED && sequence == last)
		process_free(process);
	return 0;
}

void processes_announce(void)
{
	const struct process *process;
	TAILQ_FOREACH (process, &processes, entry)
		link_append(connection_outgoing(), LINK_HOLDING, process->channel,
			    process->holding.data, process->holding.length);
}

static struct process *find_target(const struct call *call, struct error *err)
{
	const char *id = json_get_text(call->args, "process", "");
	struct process *process = map_get(&processes_by_id, TEXT_KEY(id));
	if (process == NULL)
		fail(err, E_NOT_FOUND, "process \"%s\" is not running", id);
	return process;
}

static int send_signal(struct process *process, int signal, struct error *err)
{
	if (signal == SIGKILL) {
		int count = kill_all(process, SWEEP_FIRST_MS, err);
		return count == 0 && process->stage == STAGE_NEW ? 1 : count;
	}
	if (process->stage != STAGE_NEW)
		return keeper_signal(&process->keeper, signal, err);
	process->early_signals |= UINT64_C(1) << signal;
	return 1;
}

int process_signal(struct call *call, struct error *err)
{
	struct process *process = find_target(call, err);
	if (process == NULL)
		return -1;
	const char *name = json_get_text(call->args, "signal", "");
	int signal = signal_from_name(name);
	if (signal < 0)
		return fail(err, E_INVALID, "\"%s\" is not a signal: try TERM, INT or KILL", name);
	int count = send_signal(process, signal, err);
	if (count < 0)
		return -1;
	call_succeed(call, json_pack("{s:i}", "signalled", count));
	return 0;
}

int process_resize(struct call *call, struct error *err)
{
	struct process *process = find_target(call, err);
	if (process == NULL)
		return -1;
	struct stdio *stdio = &process->stdio;
	if (stdio->terminal.master < 0)
		return fail(err, E_CONFLICT, "process \"%s\" has no open terminal", process->id);
	/* The start will report the size that the terminal has by then. */
	bool started = process->stage != STAGE_NEW;
	if (started)
		output_catch_up(&stdio->output);
	int changed = terminal_resize(&stdio->terminal, call->args, err);
	if (started && changed > 0)
		output_report(&stdio->output, EVENT_RESIZED, terminal_size(&stdio->terminal));
	advance(process);
	if (changed < 0)
		return -1;
	call_succeed(call, json_object());
	return 0;
}

int process_input(struct call *call, struct error *err)
{
	struct process *process = find_target(call, err);
	return process == NULL ? -1 : input_deliver(&process->stdio.input, call, err);
}
