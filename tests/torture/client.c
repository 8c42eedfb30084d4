#include "tests/torture/client.h"

#include "base/clock.h"
#include "tests/torture/http2.h"

#include <curl/curl.h>
#include <stdarg.h>
#include <string.h>

#define OFFSET_HEADER "sandbar-offset:"

struct door door;

const char *path_print(char *path, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(path, PATH_SIZE, format, arguments);
	va_end(arguments);
	return path;
}

static void answer_clear(struct answer *answer)
{
	buf_free(&answer->body);
	json_decref(answer->json);
	*answer = (struct answer){.offset = -1};
}

void client_hang_up(struct client *client)
{
	answer_clear(&client->answer);
	curl_easy_cleanup(client->curl);
	client->curl = NULL;
	http2_disconnect(client);
}

static size_t on_header(char *line, size_t size, size_t length, void *context)
{
	struct client *client = ((struct transfer *)context)->client;
	long status = 0;
	curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
	client->answer.status = (int)status;
	client->answer.has_head = status >= 200 && length == 2;
	if (length > strlen(OFFSET_HEADER) &&
	    strncasecmp(line, OFFSET_HEADER, strlen(OFFSET_HEADER)) == 0)
		client->answer.offset = strtoll(line + strlen(OFFSET_HEADER), NULL, 10);
	return length;
}

bool transfer_receive(const struct transfer *transfer, const void *data, size_t length)
{
	const struct request *request = transfer->request;
	struct answer *answer = &transfer->client->answer;
	buf_append(&answer->body, data, length);
	bool is_taken = request->take != NULL && answer->has_head && answer->status == 200;
	return !is_taken || request->take(answer, request->context);
}

static size_t on_body(char *data, size_t size, size_t length, void *transfer)
{
	return transfer_receive(transfer, data, length) ? length : 0;
}

static enum transfer_end http1_perform(struct transfer *transfer)
{
	const struct request *request = transfer->request;
	if (transfer->client->curl == NULL)
		transfer->client->curl = curl_easy_init();
	CURL *curl = transfer->client->curl;
	struct curl_slist *headers = NULL;
	for (const char *line = buf_text(&transfer->headers); *line != '\0';
	     line += strlen(line) + 1)
		headers = curl_slist_append(headers, line);
	curl_easy_reset(curl);
	if (request->method[0] == 'P') {
		curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)transfer->body.length);
		curl_easy_setopt(curl, CURLOPT_POSTFIELDS, buf_text(&transfer->body));
	}
	curl_easy_setopt(curl, CURLOPT_URL,
			 path_of("http://127.0.0.1:%d%s", door.port, request->path));
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, transfer->timeout_ms);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	CURLcode outcome = curl_easy_perform(curl);
	curl_slist_free_all(headers);
	if (outcome == CURLE_OPERATION_TIMEDOUT)
		return TRANSFER_TIMED_OUT;
	return outcome == CURLE_OK ? TRANSFER_WHOLE : TRANSFER_BROKEN;
}

static void add_header(struct transfer *transfer, const char *line)
{
	buf_append(&transfer->headers, line, strlen(line) + 1);
}

static enum transfer_end perform(struct client *client, const struct request *request,
				 bool over_http2)
{
	struct transfer transfer = {client, request,
				    .timeout_ms = request->leave_after_ms ?: STUCK_MS};
	add_header(&transfer, path_of("Authorization: Bearer %s", door.token));
	add_header(&transfer, request->json != NULL ? "Content-Type: application/json"
						    : "Content-Type: application/octet-stream");
	if (request->key != NULL)
		add_header(&transfer, path_of("Idempotency-Key: %s", request->key));
	for (size_t i = 0; i < COUNT(request->headers) && request->headers[i] != NULL; i++)
		add_header(&transfer, request->headers[i]);
	if (request->json != NULL)
		json_append(&transfer.body, request->json);
	else
		buf_append(&transfer.body, request->body, request->length);
	enum transfer_end end = (over_http2 ? http2_perform : http1_perform)(&transfer);
	buf_free(&transfer.headers);
	buf_free(&transfer.body);
	return end;
}

struct answer *client_try_with(struct client *client, const struct request *request)
{
	struct answer *answer = &client->answer;
	answer_clear(answer);
	bool over_http2 = one_in(&client->random, 3);
	enum transfer_end end = perform(client, request, over_http2);
	verify(end != TRANSFER_TIMED_OUT || request->leave_after_ms > 0,
	       "%s %s hangs on HTTP/%d, with status %d", request->method, request->path,
	       over_http2 ? 2 : 1, answer->status);
	answer->broken = end != TRANSFER_WHOLE || !answer->has_head;
	if (answer->broken)
		return answer;
	if (over_http2)
		tally(READ_HTTP2);
	if (buf_text(&answer->body)[0] == '{')
		answer->json = json_loads(buf_text(&answer->body), 0, NULL);
	verify(answer->status < 500 || answer->status == 503, "%s %s: %d %s", request->method,
	       request->path, answer->status, buf_text(&answer->body));
	return answer;
}

void client_back_off(struct client *client, int64_t since_ms, const char *what)
{
	verify(clock_steady_ms() - since_ms < STUCK_MS, "%s never succeeds; at last: %d %.500s",
	       what, client->answer.status, buf_text(&client->answer.body));
	random_pause(&client->random, 30);
}

struct answer *client_call_with(struct client *client, const struct request *request)
{
	int64_t since = clock_steady_ms();
	for (int attempts = 1;; attempts++) {
		struct answer *answer = client_try_with(client, request);
		answer->attempts = attempts;
		if (!answer->broken && answer->status != 503) {
			if (attempts > 1 && request->key != NULL)
				tally(CHANGE_RETRIED);
			return answer;
		}
		client_back_off(client, since, request->path);
	}
}

struct answer *check_succeeded(const char *file, int line, struct answer *answer)
{
	if (answer->status / 100 != 2)
		verdict_fail(file, line, "status %d at attempt %d: %.1000s", answer->status,
			     answer->attempts, buf_text(&answer->body));
	return answer;
}
