#include "backends/kubernetes/api.h"

#include "backends/wait.h"
#include "base/clock.h"
#include "base/net/base64.h"
#include "base/net/http_parse.h"
#include "base/url.h"
#include "base/utf8.h"

#include <openssl/rand.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define HEAD_BYTES_MAX (64 * KIB)
#define BODY_BYTES_MAX (32 * MIB)
#define COMPLAINT_BYTES_MAX 380
#define PERSISTENCE_MS 30000
#define PAUSE_FIRST_MS 100
#define PAUSE_MAX_MS 2000

static void ask_for_websocket(struct buf *head, const char *protocol)
{
	uint8_t nonce[16];
	auto_buf struct buf key = {0};
	RAND_bytes(nonce, sizeof nonce);
	base64_append(&key, nonce, sizeof nonce);
	buf_printf(head,
		   "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
		   "Sec-WebSocket-Key: %s\r\nSec-WebSocket-Protocol: %s\r\n",
		   buf_text(&key), protocol);
}

static void queue_request(struct wire *wire, const struct login *login,
			  const struct kube_request *request, const char *path)
{
	auto_buf struct buf text = {0};
	buf_printf(&text, "%s %s%s HTTP/1.1\r\nAccept: application/json, */*\r\n", request->method,
		   login->prefix, path);
	buf_append(&text, login->headers.data, login->headers.length);
	if (request->protocol != NULL)
		ask_for_websocket(&text, request->protocol);
	if (request->json != NULL)
		buf_printf(&text, "Content-Type: application/json\r\nContent-Length: %zu\r\n",
			   json_text_length(request->json));
	buf_append_text(&text, "\r\n");
	if (request->json != NULL)
		json_append(&text, request->json);
	wire_queue(wire, &text);
}

static int read_head(struct http_reader *reader, struct kube_reply *reply)
{
	const struct http_head *head = http_reader_head(reader);
	long seconds = strtol(http_headers_get(&head->headers, "retry-after") ?: "", NULL, 10);
	reply->retry_after_ms = (int)MIN(MAX(seconds, 0), PERSISTENCE_MS / 1000) * 1000;
	return head->status;
}

/* Returns the status. */
static int receive(struct wire *wire, const struct kube_request *request,
		   struct http_reader *reader, struct kube_reply *reply, struct buf *body,
		   struct error *err)
{
	for (int status = 0;;) {
		enum http_parsed parsed = http_parse(reader, &wire->input, body, err);
		if (parsed == HTTP_PARSED_ERROR)
			return error_wrap(err, "the Kubernetes API server's reply is not HTTP");
		if (parsed == HTTP_PARSED_HEAD)
			status = read_head(reader, reply);
		if (status == 200 && request->on_message != NULL &&
		    json_take_lines(body, request->on_message, request->context, err) < 0)
			return -1;
		if (body->length > BODY_BYTES_MAX)
			return fail(err, E_TOO_LARGE,
				    "the Kubernetes API server's reply is too long");
		if (parsed == HTTP_PARSED_END)
			return status;
		if (parsed == HTTP_PARSED_HEAD)
			continue;
		if (wire->ended)
			return http_parse_close(reader)
				       ? status
				       : fail(err, E_UNAVAILABLE,
					      "the Kubernetes API server hung up; try again");
		if (wire_await(wire, request->patience_ms ?: WAIT_SHORT_MS, err) < 0)
			return -1;
	}
}

static int pass_on_complaint(const struct kube_reply *reply, struct buf *body, struct error *err)
{
	const char *words = json_get_text(reply->json, "message", buf_text(body));
	auto_buf struct buf valid = {0};
	utf8_append_valid(&valid, (const uint8_t *)words, strnlen(words, COMPLAINT_BYTES_MAX));
	return fail(err, E_UNAVAILABLE, "Kubernetes answered %d: %s", reply->status,
		    buf_text(&valid));
}

static int exchange(const struct login *login, const struct kube_request *request, const char *path,
		    struct kube_reply *reply, struct error *err)
{
	auto_wire struct wire *wire = wire_open(login, err);
	if (wire == NULL)
		return -1;
	queue_request(wire, login, request, path);
	auto_buf struct buf body = {0};
	struct http_reader *reader = http_reader_new(HTTP_PARSE_RESPONSES, HEAD_BYTES_MAX);
	int status = receive(wire, request, reader, reply, &body, err);
	http_reader_free(reader);
	if (status < 0)
		return -1;
	struct error ignored;
	reply->status = status;
	reply->json = json_parse(buf_text(&body), body.length, JSON_DEPTH_DEFAULT, &ignored);
	/* That of a proxy in between says nothing of the object. */
	if (status == 404 && strcmp(kube_text(reply->json, "reason"), "NotFound") != 0)
		reply->status = 502;
	if (status >= 300 || (status == 101) != (request->protocol != NULL))
		return pass_on_complaint(reply, &body, err);
	if (status == 101) {
		reply->wire = wire;
		wire = NULL;
	}
	return 0;
}

/* A server that has never answered is more likely misnamed than restarting. */
static bool may_pass(const struct cluster *cluster, int status)
{
	return status == 429 || status >= 500 || (status == 0 && cluster->has_answered);
}

static int persist(struct cluster *cluster, const struct kube_request *request, const char *path,
		   struct kube_reply *reply, struct error *err)
{
	int64_t deadline_ms = clock_steady_ms() + (request->once ? 0 : PERSISTENCE_MS);
	bool has_renewed = false;
	for (int pause_ms = PAUSE_FIRST_MS;; pause_ms = MIN(2 * pause_ms, PAUSE_MAX_MS)) {
		kube_reply_free(reply);
		auto_login struct login *login = cluster_login(cluster, err);
		if (login == NULL)
			return -1;
		int result = exchange(login, request, path, reply, err);
		if (reply->status != 0)
			cluster->has_answered = true;
		if (result == 0)
			return 0;
		if (reply->status == 401 && !has_renewed) {
			has_renewed = true;
			cluster_discard_login(cluster, login);
			continue;
		}
		/* So that a corrected kubeconfig counts at once. */
		if (reply->status == 401 || !cluster->has_answered)
			cluster_discard_login(cluster, login);
		int wait_ms = MAX(pause_ms, reply->retry_after_ms);
		if (!may_pass(cluster, reply->status) ||
		    clock_steady_ms() + wait_ms > deadline_ms || wait_pause(wait_ms, err) < 0)
			return -1;
	}
}

int kube_call(struct cluster *cluster, const struct kube_request *request, struct kube_reply *reply,
	      struct error *err, const char *path_format, ...)
{
	char tail[4096];
	va_list arguments;
	va_start(arguments, path_format);
	vsnprintf(tail, sizeof tail, path_format, arguments);
	va_end(arguments);
	auto_buf struct buf path = {0};
	buf_printf(&path, "/api%s%s/v1/namespaces/", request->group != NULL ? "s/" : "",
		   request->group ?: "");
	url_encode(&path, cluster->namespace);
	buf_printf(&path, "/%s", tail);
	if (persist(cluster, request, buf_text(&path), reply, err) == 0)
		return 0;
	err->code = E_UNAVAILABLE;
	return -1;
}

void kube_reply_free(struct kube_reply *reply)
{
	json_decref(reply->json);
	wire_close(&reply->wire);
	*reply = (struct kube_reply){0};
}

json_t *kube_follow(const json_t *object, const char *const *keys)
{
	json_t *member = json_object_get(object, *keys);
	while (*++keys != NULL)
		member = json_object_get(member, *keys);
	return member;
}
