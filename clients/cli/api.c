#include "clients/cli/api.h"

#include "base/clock.h"
#include "base/url.h"
#include "clients/cli/retry.h"
#include "clients/cli/wait.h"

#include <string.h>
#include <uv.h>

#define RESPONSE_BYTES_MAX (256 * MIB)
#define SILENCE_MS 30000
/* A server that is leaving says "unavailable", but so does one that cannot run sandboxes. */
#define UNAVAILABLE_RETRIES_MAX 4

struct api_call {
	struct endpoint *endpoint;
	api_done_fn *done;
	void *context;
	const char *method;
	char *target;
	char *headers;
	struct buf body;
	uint64_t silence_ms;
	int64_t sent_at_ms;
	struct http_call *http;
	int status;
	struct buf response;
	struct retry retry;
	unsigned unavailable_count;
	struct timer *next_try;
};

void api_cancel(struct api_call *call)
{
	if (call == NULL)
		return;
	http_call_cancel(call->http);
	timer_free(call->next_try);
	buf_free(&call->body);
	buf_free(&call->response);
	free(call->target);
	free(call->headers);
	free(call);
}

static void finish(struct api_call *call, json_t *result, const struct error *err)
{
	call->done(call->context, result, result == NULL ? err : NULL);
	api_cancel(call);
}

static void on_head(void *context, const struct http_head *head)
{
	((struct api_call *)context)->status = head->status;
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct api_call *call = context;
	buf_append(&call->response, data, length);
	if (call->response.length > RESPONSE_BYTES_MAX) {
		struct error err;
		fail(&err, E_TOO_LARGE, "the server's answer is over %zu bytes",
		     RESPONSE_BYTES_MAX);
		finish(call, NULL, &err);
	}
}

static json_t *parse_response(struct api_call *call, struct error *err)
{
	struct buf *text = &call->response;
	if (call->status / 100 != 2) {
		endpoint_refusal(call->endpoint, call->status, text, err);
		return NULL;
	}
	call->endpoint->has_answered = true;
	if (call->status == 204)
		return json_object();
	json_t *result = json_parse(text->data, text->length, JSON_DEPTH_DEFAULT, err);
	if (result == NULL)
		error_wrap(err, "the answer is not from Sandbar; check SANDBAR_URL");
	return result;
}

static void on_done(void *context, const struct error *failure)
{
	struct api_call *call = context;
	call->http = NULL;
	struct error err = failure != NULL ? *failure : (struct error){0};
	auto_json json_t *result = failure != NULL ? NULL : parse_response(call, &err);
	/* A refusal that was slow to come is a boot that failed, and would be as slow again. */
	if (failure == NULL && clock_steady_ms() - call->sent_at_ms > SILENCE_MS)
		call->unavailable_count = UNAVAILABLE_RETRIES_MAX;
	bool final = result != NULL || (failure == NULL && err.retry_after_s == 0 &&
					(err.code != E_UNAVAILABLE ||
					 call->unavailable_count++ >= UNAVAILABLE_RETRIES_MAX));
	if (final || !retry_later(&call->retry, call->endpoint, call->next_try, &err))
		finish(call, result, &err);
}

static void send_request(void *context)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .done = on_done};
	struct api_call *call = context;
	struct http_call_request request = {.method = call->method,
					    .target = call->target,
					    .headers = call->headers,
					    .body = &call->body,
					    .silence_ms = call->silence_ms};
	call->response.length = 0;
	call->sent_at_ms = clock_steady_ms();
	call->http = http_call_start(call->endpoint->http, &request, &events, call);
}

static char *format_headers(const struct endpoint *endpoint, const struct api_request *request)
{
	auto_free char *common = endpoint_headers(endpoint, request->uid);
	const char *type = request->body == NULL ? "" : "Content-Type: application/json\r\n";
	if (strcmp(request->method, "GET") == 0 || request->repeats_safely)
		return mem_printf("%s%s", common, type);
	char key[ID_SIZE];
	id_random(key, "cli-", 32);
	return mem_printf("%s%sIdempotency-Key: %s\r\n", common, type, key);
}

struct api_call *api_start(struct endpoint *endpoint, const struct api_request *request,
			   api_done_fn *done, void *context)
{
	struct api_call *call = mem_alloc(sizeof *call);
	*call = (struct api_call){.endpoint = endpoint,
				  .done = done,
				  .context = context,
				  .method = request->method,
				  .target = endpoint_target(endpoint, request->path),
				  .headers = format_headers(endpoint, request),
				  .silence_ms = request->silence_ms > 0 ? request->silence_ms
									: SILENCE_MS,
				  .next_try = timer_new(send_request, call)};
	if (request->body != NULL)
		json_append(&call->body, request->body);
	uv_update_time(uv_default_loop()); /* we may have blocked since the loop last ran */
	send_request(call);
	return call;
}

struct outcome {
	bool known;
	json_t *result;
	struct error *err;
};

static void keep_outcome(void *context, json_t *result, const struct error *err)
{
	struct outcome *outcome = context;
	outcome->known = true;
	outcome->result = json_incref(result);
	if (err != NULL)
		*outcome->err = *err;
	wait_wake();
}

json_t *api_call(struct endpoint *endpoint, const struct api_request *request, struct error *err)
{
	struct outcome outcome = {.err = err};
	struct api_call *call = api_start(endpoint, request, keep_outcome, &outcome);
	while (!outcome.known && !interrupts_insist())
		wait_for_wake();
	if (!outcome.known) {
		api_cancel(call);
		fail(err, E_UNAVAILABLE, "interrupted before the server answered");
	}
	return outcome.result;
}

json_t *api_list(struct endpoint *endpoint, const char *path, struct error *err)
{
	auto_json json_t *items = json_array();
	auto_buf struct buf page_path = {0};
	buf_append_text(&page_path, path);
	for (;;) {
		struct api_request request = {.method = "GET", .path = buf_text(&page_path)};
		auto_json json_t *page = api_call(endpoint, &request, err);
		if (page == NULL)
			return NULL;
		if (json_array_extend(items, json_object_get(page, "items")) < 0) {
			fail(err, E_INTERNAL, "the answer is not a list; check SANDBAR_URL");
			return NULL;
		}
		const char *cursor = json_get_text(page, "next_cursor", NULL);
		if (cursor == NULL)
			return json_incref(items);
		page_path.length = strlen(path);
		buf_printf(&page_path, "%ccursor=", strchr(path, '?') == NULL ? '?' : '&');
		url_encode(&page_path, cursor);
	}
}

int address_set_sandbox(struct process_address *address, const json_t *sandbox, struct error *err)
{
	const char *id = json_get_text(sandbox, "id", "");
	const char *uid = json_get_text(sandbox, "uid", "");
	if (!id_is_valid(id) || !id_is_valid(uid))
		return fail(err, E_INTERNAL, "the answer is not a sandbox; check SANDBAR_URL");
	text_copy(address->sandbox, ID_SIZE, id);
	text_copy(address->uid, ID_SIZE, uid);
	return 0;
}

int address_find_sandbox(struct process_address *address, struct endpoint *endpoint, const char *id,
			 struct error *err)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s", id);
	auto_json json_t *sandbox =
		api_call(endpoint, &(struct api_request){.method = "GET", .path = path}, err);
	return sandbox == NULL ? -1 : address_set_sandbox(address, sandbox, err);
}

json_t *address_find_process(struct process_address *address, struct endpoint *endpoint,
			     const char *sandbox, const char *process, struct error *err)
{
	if (address_find_sandbox(address, endpoint, sandbox, err) < 0)
		return NULL;
	text_copy(address->process, ID_SIZE, process);
	auto_free char *path = address_path(address, "");
	struct api_request request = {.method = "GET", .path = path, .uid = address->uid};
	return api_call(endpoint, &request, err);
}

char *address_path(const struct process_address *address, const char *suffix)
{
	return mem_printf("/v1/sandboxes/%s/processes/%s%s", address->sandbox, address->process,
			  suffix);
}
