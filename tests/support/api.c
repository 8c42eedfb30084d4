#include "tests/support/api.h"

#include "tests/support/openapi.h"
#include "tests/support/server.h"
#include "tests/support/wait.h"

#include <curl/curl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

struct api_call {
	struct api_request request;
	struct reply reply;
	CURL *curl;
	struct curl_slist *headers;
	pthread_t thread;
	CURLcode outcome;
};

json_t *pack(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	json_error_t problem;
	json_t *value = json_vpack_ex(&problem, 0, format, arguments);
	va_end(arguments);
	require(value != NULL, "%s: %s", format, problem.text);
	return scratch_json(value);
}

static size_t collect(char *data, size_t size, size_t count, void *into)
{
	buf_append(into, data, size * count);
	return size * count;
}

static void add_header(struct api_call *call, const char *line)
{
	call->headers = curl_slist_append(call->headers, line);
}

static void set_body(struct api_call *call)
{
	const struct api_request *request = &call->request;
	const char *body = request->json != NULL ? text_of_json(request->json) : request->body;
	if (body == NULL && request->method[0] != 'P')
		return;
	body = body != NULL ? body : "";
	size_t length = request->body_length > 0 ? request->body_length : strlen(body);
	curl_easy_setopt(call->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)length);
	curl_easy_setopt(call->curl, CURLOPT_POSTFIELDS, body);
	for (const struct curl_slist *line = call->headers; line != NULL; line = line->next)
		if (strncasecmp(line->data, "Content-Type:", strlen("Content-Type:")) == 0)
			return;
	add_header(call, request->json != NULL ? "Content-Type: application/json"
					       : "Content-Type: application/octet-stream");
}

static void *perform(void *context)
{
	struct api_call *call = context;
	call->outcome = curl_easy_perform(call->curl);
	return NULL;
}

struct api_call *api_begin_with(const struct api_request *request)
{
	require(server.url != NULL, "start a server first");
	struct api_call *call = scratch_alloc(sizeof *call);
	call->request = *request;
	CURL *curl = call->curl = curl_easy_init();
	for (const char *const *line = request->headers; line != NULL && *line != NULL; line++)
		add_header(call, *line);
	if (!request->no_token)
		add_header(call, text("Authorization: Bearer %s", server.token));
	set_body(call);
	curl_easy_setopt(curl, CURLOPT_URL, text("%s%s", server.url, request->path));
	curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
	curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
	if (strcmp(request->method, "HEAD") == 0)
		curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	curl_easy_setopt(curl, CURLOPT_HTTPHEADER, call->headers);
	curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, 2L * PATIENCE_MS);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
	curl_easy_setopt(curl, CURLOPT_WRITEDATA, &call->reply.body);
	curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, collect);
	curl_easy_setopt(curl, CURLOPT_HEADERDATA, &call->reply.headers);
	require(pthread_create(&call->thread, NULL, perform, call) == 0);
	return call;
}

struct reply *api_finish(struct api_call *call)
{
	pthread_join(call->thread, NULL);
	const struct api_request *request = &call->request;
	struct reply *reply = &call->reply;
	long status = 0;
	curl_easy_getinfo(call->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_cleanup(call->curl);
	curl_slist_free_all(call->headers);
	reply->status = (int)status;
	reply->broken = call->outcome != CURLE_OK;
	reply->text = buf_text(&reply->body);
	buf_text(&reply->headers);
	require(!reply->broken || request->may_break, "%s %.200s: %s", request->method,
		request->path, curl_easy_strerror(call->outcome));
	if (reply->broken)
		return reply;
	const char *type = reply_header(reply, "Content-Type");
	if (type != NULL && strstr(type, "application/json") != NULL && reply->body.length > 0) {
		reply->json = scratch_json(
			json_loadb(reply->text, reply->body.length, JSON_ALLOW_NUL, NULL));
		require(reply->json != NULL, "not JSON: %.500s", reply->text);
	}
	openapi_check_reply(request->method, request->path, reply->status, reply->json);
	return reply;
}

static struct reply *call_without_body(const char *method, const char *format, va_list arguments)
	PRINTF(2, 0);

static struct reply *call_without_body(const char *method, const char *format, va_list arguments)
{
	auto_free char *path = NULL;
	if (vasprintf(&path, format, arguments) < 0)
		abort();
	return api(method, text("%s", path));
}

struct reply *api_get(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	struct reply *reply = call_without_body("GET", path_format, arguments);
	va_end(arguments);
	return reply;
}

struct reply *api_delete(const char *path_format, ...)
{
	va_list arguments;
	va_start(arguments, path_format);
	struct reply *reply = call_without_body("DELETE", path_format, arguments);
	va_end(arguments);
	return reply;
}

const char *reply_header(const struct reply *reply, const char *name)
{
	const char *start = text("\n%s:", name);
	const char *line = strcasestr((const char *)reply->headers.data, start);
	if (line == NULL)
		return NULL;
	const char *value = line + strlen(start) + strspn(line + strlen(start), " ");
	return text("%.*s", (int)strcspn(value, "\r\n"), value);
}

json_t *json_of(const struct reply *reply, const char *path)
{
	json_t *value = reply->json;
	while (*path != '\0') {
		size_t length = strcspn(path, ".");
		value = json_is_array(value)
				? json_array_get(value, strtoul(path, NULL, 10))
				: json_object_get(value, text("%.*s", (int)length, path));
		path += length + (path[length] == '.');
	}
	return value;
}

const char *text_of(const struct reply *reply, const char *path)
{
	require(json_is_string(json_of(reply, path)), "%s in %.2000s", path, reply->text);
	return json_string_value(json_of(reply, path));
}

int64_t int_of(const struct reply *reply, const char *path)
{
	require(json_is_integer(json_of(reply, path)), "%s in %.2000s", path, reply->text);
	return json_integer_value(json_of(reply, path));
}

bool bool_of(const struct reply *reply, const char *path)
{
	require(json_is_boolean(json_of(reply, path)), "%s in %.2000s", path, reply->text);
	return json_is_true(json_of(reply, path));
}

struct reply *check_status(const char *place, struct reply *reply, int status)
{
	if (reply->status != status)
		fail_test(place, "expected status %d, got %d: %.2000s", status, reply->status,
			  reply->text);
	return reply;
}

struct reply *check_error(const char *place, struct reply *reply, int status, const char *code,
			  const char *mention)
{
	check_status(place, reply, status);
	check_text(place, text_of(reply, "error.code"), code);
	check_contains(place, text_of(reply, "error.message"), mention);
	return reply;
}
