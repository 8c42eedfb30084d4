#include "mcp/job.h"

#include "base/id.h"
#include "base/net/loop.h"
#include "mcp/memo.h"
#include "sessions/idempotency.h"
#include "sessions/sessions.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define RETRIES_MAX 3
#define FIRST_RETRY_MS 100U

struct runner {
	struct job job;
	struct caller caller;
	char *sandbox;
	char *sandbox_uid;
	char *shell_session;
	char *key;
	bool is_repeatable; /* the key is the client's */
	job_done_fn *done;
	void *context;
	void (*release)(void *state);

	struct step step;
	struct call *call;
	unsigned retries;
	bool streamed; /* pieces were handed over, so the call cannot be repeated */
	struct timer *timer;
	job_fn *on_timer;
	job_fn *work;
	bool is_lent; /* to a thread, which cannot be stopped */
	bool abandoned;
};

static struct runner *runner_of(struct job *job)
{
	return container_of(job, struct runner, job);
}

static void timer_fired(void *context)
{
	struct runner *runner = context;
	runner->on_timer(&runner->job);
}

void job_sleep(struct job *job, uint64_t delay_ms, job_fn *then)
{
	runner_of(job)->on_timer = then;
	timer_start(runner_of(job)->timer, delay_ms);
}

struct job *job_start(json_t *args, const struct mcp_scope *scope, job_fn *first, job_done_fn *done,
		      void *context)
{
	/* Without the client's key, one of our own still makes our retries safe. */
	char own_key[ID_SIZE];
	id_random(own_key, "mcp-", 32);
	struct runner *runner = mem_alloc(sizeof *runner);
	*runner = (struct runner){
		.job = {.args = args,
			.creates_sandbox = scope->creates_sandbox,
			.waited_ms = scope->waited_ms,
			.activity = "Working"},
		.caller = scope->caller,
		.sandbox = mem_strdup(scope->sandbox),
		.sandbox_uid = mem_strdup(scope->sandbox_uid),
		.key = mem_strdup(scope->idempotency_key != NULL ? scope->idempotency_key
								 : own_key),
		.is_repeatable = scope->idempotency_key != NULL,
		.shell_session = mem_strdup(scope->shell_session),
		.done = done,
		.context = context,
		.timer = timer_new(timer_fired, runner),
	};
	runner->job.sandbox = runner->sandbox;
	runner->job.shell_session = runner->shell_session;
	job_sleep(&runner->job, 0, first);
	return &runner->job;
}

void job_abandon(struct job *job)
{
	if (job == NULL)
		return;
	struct runner *runner = runner_of(job);
	runner->abandoned = true;
	if (runner->is_lent)
		return;
	call_cancel(runner->call);
	timer_free(runner->timer);
	if (runner->release != NULL)
		runner->release(job->state);
	free(job->state);
	json_decref(job->args);
	json_decref(job->result);
	json_decref(runner->step.args);
	buf_free(&job->text);
	free(runner->sandbox);
	free(runner->sandbox_uid);
	free(runner->shell_session);
	free(runner->key);
	free(runner);
}

void *job_keep(struct job *job, size_t size, void (*release)(void *state))
{
	runner_of(job)->release = release;
	job->state = mem_alloc(size);
	return job->state;
}

void job_pin_sandbox(struct job *job, const char *uid)
{
	struct runner *runner = runner_of(job);
	if (runner->sandbox_uid == NULL)
		runner->sandbox_uid = mem_strdup(uid);
}

static void conclude(struct job *job, json_t *block, bool failed)
{
	struct runner *runner = runner_of(job);
	json_t *result = json_pack("{s:[{s:s, s:o}, o*], s:b}", "content", "type", "text", "text",
				   json_from_bytes(job->text.data, job->text.length), block,
				   "isError", failed);
	runner->done(runner->context, result);
	job_abandon(job);
}

void job_finish(struct job *job)
{
	conclude(job, NULL, false);
}

void job_finish_with(struct job *job, json_t *block)
{
	conclude(job, block, false);
}

void job_fail(struct job *job, const char *format, ...)
{
	char cause[1024];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof cause, format, arguments);
	va_end(arguments);
	/* Some harnesses drop isError, so the text says it too. What the job had to say until now
	 * follows, since it may tell of a change that was made. */
	auto_buf struct buf said = buf_take(&job->text);
	buf_printf(&job->text, "Error: %s\n%s", cause, buf_text(&said));
	conclude(job, NULL, true);
}

static void leave_call(struct runner *runner)
{
	call_cancel(runner->call);
	runner->call = NULL;
	timer_stop(runner->timer);
}

static void time_out(struct job *job)
{
	leave_call(runner_of(job));
	job->error = E_TIMEOUT;
	runner_of(job)->step.then(job);
}

static void take_head(void *context, const json_t *head)
{
	struct runner *runner = context;
	json_decref(runner->job.result);
	runner->job.result = json_deep_copy(head);
}

static bool take_piece(void *context, const struct piece *piece)
{
	struct runner *runner = context;
	runner->streamed = true;
	if (runner->step.piece(&runner->job, piece))
		return true;
	leave_call(runner);
	job_sleep(&runner->job, 0, runner->step.then);
	return false;
}

static void attempt(struct job *job);

static void take_outcome(void *context, const struct outcome *outcome)
{
	struct runner *runner = context;
	struct job *job = &runner->job;
	runner->call = NULL;
	timer_stop(runner->timer);
	job->error = outcome->err != NULL ? outcome->err->code : E_NONE;
	/* The connection is about to close, and the client will ask the next server. */
	if (job->error == E_UNAVAILABLE && runner->is_repeatable && sessions_are_stopping())
		return;
	if (job->error == E_UNAVAILABLE && !runner->streamed && runner->retries < RETRIES_MAX) {
		job_sleep(job, FIRST_RETRY_MS << runner->retries++, attempt);
		return;
	}
	if (outcome->err != NULL && job->error != runner->step.tolerated) {
		job_fail(job, "%s", outcome->err->message);
		return;
	}
	if (job->result == NULL)
		job->result = json_incref(outcome->result);
	job->created = outcome->created;
	runner->step.then(job);
}

static void attempt(struct job *job)
{
	static const struct call_events events = {
		.head = take_head, .piece = take_piece, .done = take_outcome};
	struct runner *runner = runner_of(job);
	const struct step *step = &runner->step;
	struct call_request request = {
		.operation = step->operation,
		.args = step->args,
		.caller = runner->caller,
		.idempotency_key = step->keyed ? runner->key : NULL,
		.sandbox_uid = step->on_server ? NULL : runner->sandbox_uid,
	};
	json_decref(job->result);
	job->result = NULL;
	job->error = E_NONE;
	runner->streamed = false;
	runner->call = call_start(&request, &events, runner);
	if (step->body != NULL) {
		/* It is all in memory already, so waiting for room would save nothing. */
		call_write(runner->call, step->body, strlen(step->body));
		call_end_body(runner->call);
	}
	if (step->timeout_ms > 0)
		job_sleep(job, (uint64_t)step->timeout_ms, time_out);
}

void job_call(struct job *job, const struct step *step)
{
	struct runner *runner = runner_of(job);
	json_decref(runner->step.args);
	runner->step = *step;
	runner->retries = 0;
	if (step->args == NULL)
		runner->step.args = json_object();
	if (!step->on_server)
		json_object_set_new(runner->step.args, "sandbox", json_string(job->sandbox));
	if (step->keyed && !step->key_lasts && job->waited_ms >= IDEMPOTENCY_KEY_LIFE_MS)
		job_fail(job, "this call broke off more than a day ago, and may or may not have "
			      "been carried out. Check before repeating it.");
	else
		attempt(job);
}

static void run_work(void *context)
{
	struct runner *runner = context;
	runner->work(&runner->job);
}

static void finish_work(void *context)
{
	struct runner *runner = context;
	runner->is_lent = false;
	if (runner->abandoned)
		job_abandon(&runner->job);
	else
		runner->step.then(&runner->job);
}

void job_offload(struct job *job, job_fn *work, job_fn *then)
{
	struct runner *runner = runner_of(job);
	runner->is_lent = true;
	runner->work = work;
	runner->step.then = then;
	loop_offload(run_work, finish_work, runner);
}

static void take_memo(void *context, json_t *memo, const struct error *err)
{
	struct runner *runner = context;
	json_decref(runner->job.result);
	runner->job.result = json_incref(memo);
	if (err == NULL || runner->abandoned) {
		finish_work(runner);
		return;
	}
	runner->is_lent = false;
	job_fail(&runner->job, "%s", err->message);
}

void job_remember(struct job *job, const char *topic, json_t *memo, job_fn *then)
{
	struct runner *runner = runner_of(job);
	runner->step.then = then;
	if (!runner->is_repeatable) {
		take_memo(runner, memo, NULL);
		json_decref(memo);
		return;
	}
	auto_free char *name = mem_printf("%s %s %s", topic, job->sandbox, runner->key);
	auto_free char *scoped = access_scoped_name(&runner->caller, name);
	runner->is_lent = true;
	memo_keep(scoped, memo, take_memo, runner);
}
