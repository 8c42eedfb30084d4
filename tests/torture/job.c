/* One command, from its start to the judgement of its end. */
#include "base/clock.h"
#include "tests/torture/plan.h"
#include "tests/torture/reader.h"
#include "tests/torture/record.h"

#include <string.h>
#include <sys/param.h>

/* An ended process remembers only so many keys of its input. */
#define INPUT_PIECES_MAX 8

struct job {
	struct worker *worker;
	struct client *client;
	struct plan plan;
	struct transcript transcript;
	struct reader reader;
	struct feed feed;
	struct mark begun;
	uint64_t kills_at_start;
	bool was_left; /* by its reader, while it ran */
};

static void start(struct job *job, json_t *body)
{
	struct client *client = job->client;
	const char *name = job->plan.name;
	struct request request =
		REQUEST("POST", path_of("%s/processes", job->worker->arena->path), body);
	if (one_in(&client->random, 3))
		request.key = name;
	else
		json_object_set_new(body, "id", json_string(name));
	if (one_in(&client->random, 2))
		json_object_set_new(body, "wait_ms",
				    json_integer((json_int_t)random_size(&client->random, 100)));

	struct answer *answer = succeeded(client_call_with(client, &request));
	if (answer->attempts > 1 && answer->status == 200)
		tally(START_REPEATED);
	path_print(job->transcript.path, "%s/%s", request.path,
		   json_get_text(answer->json, "id", ""));
	saw_status(&job->transcript, answer->json);
	if (!one_in(&client->random, 4))
		return;
	answer = succeeded(client_call_with(client, &request));
	const char *again = path_of("%s/%s", request.path, json_get_text(answer->json, "id", ""));
	verify(answer->status == 200 && strcmp(again, job->transcript.path) == 0,
	       "a repeated start of %s gave %d for %s", job->transcript.path, answer->status,
	       again);
	saw_status(&job->transcript, answer->json);
}

/* Input */

static void send_piece(struct job *job, size_t from, size_t to)
{
	struct feed *feed = &job->feed;
	struct random *random = &job->client->random;
	bool by_key = job->plan.input_way == BY_KEY;
	if (!by_key)
		from -= random_below(random, MIN(from, KIB) + 1);
	struct request request = {"POST",
				  path_of("%s/input?close=%s%s", job->transcript.path,
					  feed->closes && to == feed->length ? "true" : "false",
					  by_key ? "" : path_of("&writer=feed&offset=%zu", from)),
				  .body = feed->data + from, .length = to - from,
				  .key = by_key ? fresh_name(job->worker) : NULL};
	do {
		struct answer *answer = client_call_with(job->client, &request);
		feed->was_dropped = answer->status == 409;
		verify(feed->was_dropped || json_get_int(succeeded(answer)->json, "offset", -1) ==
						    (int64_t)(by_key ? to - from : to),
		       "%s: input from %zu to %zu gave %s", job->transcript.path, from, to,
		       buf_text(&answer->body));
	} while (!feed->was_dropped && one_in(random, 4));
}

static void follow_to(struct job *job, size_t goal)
{
	job->reader.goal = goal;
	reader_follow(&job->reader);
	read_again(job->client, &job->transcript);
}

static void send_input(struct job *job)
{
	const struct plan *plan = &job->plan;
	job->feed = (struct feed){lower + plan->base + plan->input_at, plan->input_length,
				  .closes = !plan->on_terminal};
	if (plan->on_terminal)
		follow_to(job, 1);
	if (plan->input_way == BY_WEBSOCKET) {
		job->reader.feed = &job->feed;
		return;
	}
	for (size_t at = 0, pieces = 1; at < plan->input_length && !job->feed.was_dropped;
	     pieces++) {
		size_t left = plan->input_length - at;
		size_t length = pieces == INPUT_PIECES_MAX
					? left
					: 1 + random_below(&job->client->random, left);
		send_piece(job, at, at + length);
		at += length;
	}
}

/* The run */

struct onlooker {
	struct transcript *transcript;
	uint64_t seed;
	pthread_t thread;
};

static void *look_on(void *context)
{
	const struct onlooker *onlooker = context;
	struct client client = {.random = {onlooker->seed}};
	reader_follow(&(struct reader){&client, onlooker->transcript, .goal = SIZE_MAX});
	client_hang_up(&client);
	return NULL;
}

static void send_signal(struct job *job)
{
	auto_json json_t *body = json_pack("{s:s}", "signal", "TERM");
	struct answer *answer =
		client_call(job->client, "POST", path_of("%s/signal", job->transcript.path), body,
			    .key = fresh_name(job->worker));
	if (answer->status != 409 || !disturbed_since(&job->begun))
		succeeded(answer);
}

static void leave_midway(struct job *job)
{
	follow_to(job, random_below(&job->client->random, job->plan.sizes[BOTH] + 1));
	size_t shown = job->transcript.shown[BOTH];
	const json_t *status =
		succeeded(client_call(job->client, "GET", job->transcript.path))->json;
	verify(json_get_int(status, "output_bytes", -1) >= (int64_t)shown,
	       "%s shrank from %zu bytes", job->transcript.path, shown);
	saw_status(&job->transcript, status);
	job->was_left = job->reader.offset > 0 &&
			strcmp(json_get_text(status, "state", ""), "running") == 0;
}

static void follow_to_end(struct job *job)
{
	size_t size = job->plan.sizes[BOTH];
	leave_midway(job);
	/* Of each, so that the server's cache of screens is full early in a soak. */
	if (job->plan.on_terminal && size < LOG_BYTES)
		succeeded(client_call(job->client, "GET",
				      path_of("%s/screen", job->transcript.path)));
	if (job->plan.awaits_signal) {
		follow_to(job, size);
		send_signal(job);
	}
	follow_to(job, SIZE_MAX);
	/* A reader that keeps up seldom meets a gap. */
	for (int replays = size > LOG_BYTES ? 3 : 0; replays > 0; replays--)
		reader_follow(&(struct reader){job->client, &job->transcript, .goal = LOG_BYTES});
}

static json_t *last_status(struct job *job)
{
	int64_t since = clock_steady_ms();
	for (;;) {
		struct answer *answer =
			succeeded(client_call(job->client, "GET", job->transcript.path));
		if (!json_get_bool(answer->json, "active"))
			return json_incref(answer->json);
		client_back_off(job->client, since, "waiting for a process to finish");
	}
}

/* Judging */

static bool is_excused(const struct job *job, const char *reason)
{
	const struct mark *begun = &job->begun;
	if (strcmp(reason, "sandbox_stopped") == 0) {
		tally(LOST_BY_SUSPEND);
		return ended_since(begun, BY_SUSPEND);
	}
	if (strcmp(reason, "sandbox_died") == 0) {
		tally(LOST_WITH_GUEST);
		/* A server that dies within a stop leaves the next only a dead guest. */
		return ended_since(begun, BY_KILL) ||
		       (ended_since(begun, BY_SUSPEND) && server_ended_since(begun));
	}
	tally(START_UNKNOWN);
	return strcmp(reason, "start_unknown") == 0 && disturbed_since(begun) &&
	       job->transcript.shown[BOTH] == 0;
}

static bool exited_as_planned(const struct job *job, const json_t *status)
{
	const struct plan *plan = &job->plan;
	size_t size = job->transcript.shown[BOTH];
	size_t before_exit = plan->sizes[BOTH] - plan->late_bytes;
	bool is_whole = size == plan->sizes[BOTH] && !json_get_bool(status, "output_cut_short");
	return json_get_int(status, "exit_code", -1) ==
		       (plan->awaits_signal ? 143 : plan->exit_code) &&
	       strcmp(json_get_text(status, "reason", ""),
		      plan->awaits_signal ? "signal" : "exit") == 0 &&
	       json_get_int(status, "exit_offset", -1) >= (int64_t)before_exit &&
	       size >= before_exit && (is_whole || disturbed_since(&job->begun)) &&
	       !job->feed.was_dropped;
}

static void count_exit(const struct job *job, const json_t *status)
{
	const struct plan *plan = &job->plan;
	tally(EXITED);
	if (tally_of(SERVER_KILLED) > job->kills_at_start)
		tally(EXITED_ACROSS_KILL);
	if (job->was_left)
		tally(EXITED_AFTER_LEAVING);
	if (plan->on_terminal)
		tally(EXITED_ON_TERMINAL);
	if (plan->awaits_signal)
		tally(EXITED_BY_SIGNAL);
	if (json_get_int(status, "exit_offset", 0) < json_get_int(status, "output_bytes", 0))
		tally(WROTE_AFTER_EXIT);
	if (plan->input_way != NO_INPUT)
		tally(INPUT_BY_WRITER + plan->input_way - BY_WRITER);
}

static void note_session_step(struct worker *worker)
{
	if (worker->session_steps++ > 0 && disturbed_since(&worker->session_saved))
		tally(SESSION_OUTLIVED_GUEST);
	worker->session_saved = mark_now(worker->arena);
}

static void judge(struct job *job, const json_t *status)
{
	if (strcmp(json_get_text(status, "state", ""), "lost") == 0) {
		verify(is_excused(job, json_get_text(status, "reason", "")) &&
			       json_is_null(json_object_get(status, "exit_code")),
		       "no fault explains the loss of %s: %s", job->transcript.path,
		       json_dumps(status, 0));
		return;
	}
	verify(exited_as_planned(job, status),
	       "%s should end with %d after %zu bytes (200: its session was wrong)%s: %s",
	       job->transcript.path, job->plan.awaits_signal ? 143 : job->plan.exit_code,
	       job->plan.sizes[BOTH], job->feed.was_dropped ? ", and dropped input" : "",
	       json_dumps(status, 0));
	count_exit(job, status);
	if (job->plan.session != NULL && !job->plan.awaits_signal)
		note_session_step(job->worker);
}

void worker_run_job(struct worker *worker)
{
	struct client *client = &worker->client;
	const char *session = path_of("w%d", worker->number);
	struct job job = {worker, client,
			  .plan = {fresh_name(worker), one_in(&client->random, 2) ? session : NULL,
				   .session_steps = worker->session_steps},
			  .begun = mark_now(worker->arena)};
	auto_json json_t *body = plan_draw(&job.plan, &client->random);
	job.transcript.base = job.plan.base;
	memcpy(job.transcript.planned, job.plan.sizes, sizeof job.plan.sizes);
	transcript_open(&job.transcript);
	job.reader = (struct reader){.client = client, .transcript = &job.transcript};
	start(&job, body);
	job.kills_at_start = tally_of(SERVER_KILLED);

	struct onlooker onlooker = {&job.transcript, .seed = random_next(&client->random)};
	bool is_watched = one_in(&client->random, 3) &&
			  pthread_create(&onlooker.thread, NULL, look_on, &onlooker) == 0;
	if (job.plan.input_way != NO_INPUT)
		send_input(&job);
	follow_to_end(&job);
	if (is_watched)
		pthread_join(onlooker.thread, NULL);

	auto_json json_t *status = last_status(&job);
	transcript_settle(&job.transcript, status);
	judge(&job, status);
	record_add(worker, job.plan.name, &job.transcript, status);
	transcript_free(&job.transcript);
}
