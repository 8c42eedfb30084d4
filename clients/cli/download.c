#include "clients/cli/download.h"

#include "clients/cli/retry.h"
#include "clients/cli/wait.h"

#include <sys/param.h>
#include <uv.h>

/* A sandbox is silent while it surveys a large tree. */
#define SILENCE_MS 60000
#define REFUSAL_BYTES_MAX (64 * KIB)
/* Tries that the server answers, and that get no further than an earlier one. */
#define FRUITLESS_TRIES_MAX 5
#define STATUS_OK 200

struct attempt {
	const struct download *download;
	struct http_call *call;
	int status; /* 0 until the call has a head */
	struct buf refusal;
	unsigned fruitless_tries;
	struct retry retry;
	struct timer *next_try;
	bool over;
	struct error err;
};

static void finish(struct attempt *attempt)
{
	http_call_cancel(attempt->call);
	attempt->call = NULL;
	attempt->over = true;
	wait_wake();
}

static void on_head(void *context, const struct http_head *head)
{
	((struct attempt *)context)->status = head->status;
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct attempt *attempt = context;
	if (attempt->status != STATUS_OK) {
		buf_append(&attempt->refusal, data,
			   MIN(length, REFUSAL_BYTES_MAX - attempt->refusal.length));
		return;
	}
	int advanced =
		attempt->download->take(attempt->download->context, data, length, &attempt->err);
	if (advanced < 0) {
		finish(attempt);
	} else if (advanced > 0) {
		attempt->fruitless_tries = 0;
		attempt->retry = (struct retry){0};
	}
}

static void on_done(void *context, const struct error *failure)
{
	struct attempt *attempt = context;
	struct endpoint *endpoint = attempt->download->endpoint;
	attempt->call = NULL;
	struct error err = failure != NULL ? *failure : (struct error){0};
	if (failure == NULL && attempt->status != STATUS_OK)
		endpoint_refusal(endpoint, attempt->status, &attempt->refusal, &err);
	attempt->fruitless_tries += attempt->status != 0;
	if (err.code == E_NONE || attempt->fruitless_tries == FRUITLESS_TRIES_MAX ||
	    !retry_later(&attempt->retry, endpoint, attempt->next_try, &err)) {
		attempt->err = err;
		finish(attempt);
	}
}

static void start_try(void *context)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .done = on_done};
	struct attempt *attempt = context;
	const struct download *download = attempt->download;
	auto_free char *path = download->begin(download->context);
	auto_free char *target = endpoint_target(download->endpoint, path);
	auto_free char *headers = endpoint_headers(download->endpoint, download->uid);
	struct http_call_request request = {
		.method = "GET", .target = target, .headers = headers, .silence_ms = SILENCE_MS};
	attempt->status = 0;
	attempt->refusal.length = 0;
	uv_update_time(uv_default_loop()); /* we may have blocked since the loop last ran */
	attempt->call = http_call_start(download->endpoint->http, &request, &events, attempt);
}

int download_run(const struct download *download, struct error *err)
{
	struct attempt attempt = {.download = download};
	attempt.next_try = timer_new(start_try, &attempt);
	start_try(&attempt);
	while (!attempt.over && interrupt_pending() == 0)
		wait_for_wake();
	if (!attempt.over)
		fail(&attempt.err, E_UNAVAILABLE, "interrupted");
	http_call_cancel(attempt.call);
	timer_free(attempt.next_try);
	buf_free(&attempt.refusal);
	*err = attempt.err;
	return err->code == E_NONE ? 0 : -1;
}
