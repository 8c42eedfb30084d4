#include "clients/cli/copy/transfer.h"

#include "base/tar/unpack.h"
#include "base/url.h"
#include "base/utf8.h"
#include "clients/cli/copy/progress.h"
#include "clients/cli/display.h"
#include "clients/cli/retry.h"
#include "clients/cli/wait.h"

#include <string.h>
#include <sys/param.h>
#include <uv.h>

/* The sandbox is silent while it surveys a large tree. */
#define SILENCE_MS 60000
#define BACKLOG_BYTES (256 * KIB)
#define ANSWER_BYTES_MAX (64 * KIB)
/* Tries that reach the server, and break without getting further than an earlier one. */
#define FRUITLESS_TRIES_MAX 10
#define STATUS_OK 200

struct transfer {
	const struct remote *remote;
	const char *route;
	/* An upload has these, */
	struct tar_packer *packer;
	bool packed_all;
	/* and a download these. */
	const char *directory;
	const char *name;
	struct tar_unpacker *unpacker;

	struct http_call *call;
	int status; /* 0 until the call has a head */
	struct buf answer;
	struct progress progress;
	uint64_t furthest;
	unsigned fruitless_tries;
	struct retry retry;
	struct timer *next_try;
	bool over;
	struct error err;
};

static void append_name(struct buf *query, const char *name)
{
	auto_buf struct buf text = {0};
	utf8_escape_name(&text, name, strlen(name));
	url_encode(query, buf_text(&text));
}

char *remote_route(const struct remote *remote, const char *route, const char *path)
{
	auto_buf struct buf text = {0};
	buf_printf(&text, "/v1/sandboxes/%s/files/%s?path=", remote->address.sandbox, route);
	append_name(&text, path);
	return mem_strdup(buf_text(&text));
}

/* `err` in the transfer says how it went. */
static void finish(struct transfer *transfer)
{
	http_call_cancel(transfer->call);
	transfer->call = NULL;
	transfer->over = true;
	wait_wake();
}

static void on_sent(void *context)
{
	struct transfer *transfer = context;
	auto_buf struct buf piece = {0};
	while (!transfer->packed_all && transfer->status == 0 &&
	       http_call_backlog(transfer->call) < BACKLOG_BYTES) {
		piece.length = 0;
		int more = tar_pack(transfer->packer, &piece, &transfer->err);
		if (more < 0) {
			finish(transfer);
			return;
		}
		http_call_write(transfer->call, piece.data, piece.length);
		progress_add(&transfer->progress, piece.length);
		transfer->packed_all = more == 0;
		if (transfer->packed_all)
			http_call_write(transfer->call, "", 0);
	}
}

static void on_head(void *context, const struct http_head *head)
{
	struct transfer *transfer = context;
	transfer->status = head->status;
	if (transfer->packer != NULL || head->status != STATUS_OK)
		return;
	const char *estimate = http_headers_get(&head->headers, "sandbar-estimated-length");
	progress_start(&transfer->progress, estimate == NULL ? 0 : strtoull(estimate, NULL, 10));
	transfer->unpacker = tar_unpacker_new(transfer->directory, transfer->name, &transfer->err);
	if (transfer->unpacker == NULL)
		finish(transfer);
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct transfer *transfer = context;
	if (transfer->unpacker == NULL)
		buf_append(&transfer->answer, data,
			   MIN(length, ANSWER_BYTES_MAX - transfer->answer.length));
	else if (tar_unpack(transfer->unpacker, data, length, &transfer->err) < 0)
		finish(transfer);
	else
		progress_add(&transfer->progress, length);
}

static bool try_again(struct transfer *transfer, struct error *err)
{
	uint64_t reached = transfer->progress.done;
	if (reached > transfer->furthest) {
		transfer->furthest = reached;
		transfer->fruitless_tries = 0;
		transfer->retry = (struct retry){0};
	} else if ((reached > 0 || transfer->status != 0) && err->retry_after_s == 0 &&
		   ++transfer->fruitless_tries == FRUITLESS_TRIES_MAX) {
		error_wrap(err, "gave up after %d tries that got no further", FRUITLESS_TRIES_MAX);
		return false;
	}
	return retry_later(&transfer->retry, transfer->remote->endpoint, transfer->next_try, err);
}

static void on_done(void *context, const struct error *failure)
{
	struct transfer *transfer = context;
	transfer->call = NULL;
	if (failure == NULL && transfer->status == STATUS_OK) {
		if (transfer->unpacker != NULL)
			tar_unpack_end(transfer->unpacker, NULL, &transfer->err);
		finish(transfer);
		return;
	}
	struct error err;
	if (failure != NULL)
		err = *failure;
	else
		endpoint_refusal(transfer->remote->endpoint, transfer->status, &transfer->answer,
				 &err);
	tar_unpacker_free(&transfer->unpacker);
	if (!try_again(transfer, &err)) {
		transfer->err = err;
		finish(transfer);
	}
}

static void start_try(void *context)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .sent = on_sent, .done = on_done};
	struct transfer *transfer = context;
	struct endpoint *endpoint = transfer->remote->endpoint;
	bool uploads = transfer->packer != NULL;
	if (uploads)
		tar_packer_rewind(transfer->packer);
	transfer->packed_all = false;
	transfer->status = 0;
	transfer->answer.length = 0;
	progress_start(&transfer->progress, transfer->progress.total);
	auto_free char *target = endpoint_target(endpoint, transfer->route);
	auto_free char *headers = endpoint_headers(endpoint, transfer->remote->address.uid);
	struct http_call_request request = {.method = uploads ? "PUT" : "GET",
					    .target = target,
					    .headers = headers,
					    .streams_body = uploads,
					    .silence_ms = SILENCE_MS};
	transfer->call = http_call_start(endpoint->http, &request, &events, transfer);
}

static int run(struct transfer *transfer, struct error *err)
{
	transfer->next_try = timer_new(start_try, transfer);
	uv_update_time(uv_default_loop()); /* we may have blocked since the loop last ran */
	start_try(transfer);
	while (!transfer->over && interrupt_pending() == 0)
		wait_for_wake();
	if (!transfer->over)
		fail(&transfer->err, E_UNAVAILABLE,
		     "interrupted; the files that arrived are whole");
	http_call_cancel(transfer->call);
	timer_free(transfer->next_try);
	tar_unpacker_free(&transfer->unpacker);
	buf_free(&transfer->answer);
	progress_end(&transfer->progress);
	*err = transfer->err;
	return err->code == E_NONE ? 0 : -1;
}

int transfer_upload(const struct remote *remote, struct tar_packer *packer, const char *directory,
		    const char *label, struct error *err)
{
	struct tar_survey survey;
	if (tar_packer_survey(packer, &survey, err) < 0)
		return -1;
	if (survey.skipped > 0)
		complain("sockets, FIFOs and devices are left out: %llu",
			 (unsigned long long)survey.skipped);
	auto_free char *route = remote_route(remote, "archive", directory);
	return run(&(struct transfer){.remote = remote,
				      .route = route,
				      .packer = packer,
				      .progress = {.label = label, .total = survey.bytes}},
		   err);
}

int transfer_download(const struct remote *remote, const char *path, const char *directory,
		      const char *name, const char *label, struct error *err)
{
	auto_free char *unnamed = remote_route(remote, "archive", path);
	auto_buf struct buf route = {0};
	buf_append_text(&route, unnamed);
	if (name != NULL) {
		buf_append_text(&route, "&name=");
		append_name(&route, name);
	}
	return run(&(struct transfer){.remote = remote,
				      .route = buf_text(&route),
				      .directory = directory,
				      .name = name,
				      .progress.label = label},
		   err);
}
