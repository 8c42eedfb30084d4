/* The tools that manage processes: kill and list_processes. */
#include "base/clock.h"
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

#include <inttypes.h>

#define GRACE_MS 2000
#define CHECK_INTERVAL_MS 20
#define PAGE_SIZE 30

struct killing {
	int64_t deadline_ms;
	bool may_escalate;
};

static void signal_sent(struct job *job);
static void check_process(struct job *job);

static void send_signal(struct job *job, const char *name, bool keyed)
{
	json_t *args = json_pack("{s:O, s:s}", "process", json_object_get(job->args, "process"),
				 "signal", name);
	job_call(job, &(struct step){.operation = "signalProcess",
				     .args = args,
				     .keyed = keyed,
				     .then = signal_sent});
}

static void process_checked(struct job *job)
{
	struct killing *killing = job->state;
	bool active = json_get_bool(job->result, "active");
	if (active && clock_steady_ms() < killing->deadline_ms) {
		job_sleep(job, CHECK_INTERVAL_MS, check_process);
	} else if (active && killing->may_escalate) {
		killing->may_escalate = false;
		buf_append_text(&job->text, "TERM did not end it, so KILL followed.\n");
		send_signal(job, "KILL", false);
	} else {
		auto_buf struct buf notes = buf_take(&job->text);
		process_describe(&job->text, job->result);
		buf_printf(&job->text, " Process %s.\n%s", json_get_text(job->result, "id", ""),
			   buf_text(&notes));
		job_finish(job);
	}
}

/* No operation waits for a process's last descendant, so this polls. */
static void check_process(struct job *job)
{
	json_t *args = json_pack("{s:O}", "process", json_object_get(job->args, "process"));
	job_call(job,
		 &(struct step){.operation = "getProcess", .args = args, .then = process_checked});
}

static void signal_sent(struct job *job)
{
	struct killing *killing = job->state;
	if (killing->deadline_ms == 0)
		buf_append_text(&job->text, json_get_int(job->result, "signalled", 0) > 0
						    ? "The signal was sent.\n"
						    : "Nothing of it was left to signal.\n");
	killing->deadline_ms = clock_steady_ms() + GRACE_MS;
	check_process(job);
}

void tool_kill(struct job *job)
{
	struct killing *killing = job_keep(job, sizeof *killing, NULL);
	killing->may_escalate = !job_has_argument(job, "signal");
	send_signal(job, json_get_text(job->args, "signal", "TERM"), true);
}

static void append_process(struct buf *out, const json_t *process)
{
	buf_printf(out, "%s: ", json_get_text(process, "id", ""));
	process_describe(out, process);
	buf_printf(out, " Started %s", json_get_text(process, "started_at", ""));
	if (json_get_bool(process, "tty"))
		buf_append_text(out, " on a terminal");
	const char *session = json_get_text(process, "session", NULL);
	if (session != NULL)
		buf_printf(out, " in session %s", session);
	buf_printf(out, ", %" PRId64 " bytes of output. ",
		   json_get_int(process, "output_bytes", 0));
	process_append_command(out, process);
}

static void show_processes(struct job *job)
{
	const json_t *items = json_object_get(job->result, "items");
	buf_printf(&job->text, "Processes, newest first: %zu.\n", json_array_size(items));
	size_t index;
	const json_t *process;
	json_array_foreach (items, index, process)
		append_process(&job->text, process);
	const char *cursor = json_get_text(job->result, "next_cursor", NULL);
	if (cursor != NULL) {
		buf_append_text(&job->text, "For older ones: ");
		job_suggest(job, &job->text, "list_processes",
			    json_pack("{s:s, s:O*}", "cursor", cursor, "active",
				      json_object_get(job->args, "active")));
	}
	job_finish(job);
}

void tool_list_processes(struct job *job)
{
	json_t *args = json_copy(job->args);
	json_object_set_new(args, "limit", json_integer(PAGE_SIZE));
	job_call(job, &(struct step){
			      .operation = "listProcesses", .args = args, .then = show_processes});
}
