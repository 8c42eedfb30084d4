/* Queues a handler's reply, for the connection's protocol to send. */
#include "base/clock.h"
#include "base/json.h"
#include "server/http/request_state.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static const struct {
	int status;
	enum error_code code;
	const char *phrase;
} statuses[] = {
	{101, E_NONE, "Switching Protocols"},
	{200, E_NONE, "OK"},
	{201, E_NONE, "Created"},
	{202, E_NONE, "Accepted"},
	{204, E_NONE, "No Content"},
	{206, E_NONE, "Partial Content"},
	{304, E_NONE, "Not Modified"},
	{400, E_INVALID, "Bad Request"},
	{401, E_UNAUTHORIZED, "Unauthorized"},
	{403, E_FORBIDDEN, "Forbidden"},
	{404, E_NOT_FOUND, "Not Found"},
	{405, E_METHOD_NOT_ALLOWED, "Method Not Allowed"},
	{408, E_TIMEOUT, "Request Timeout"},
	{409, E_CONFLICT, "Conflict"},
	{410, E_GONE, "Gone"},
	{412, E_PRECONDITION_FAILED, "Precondition Failed"},
	{413, E_TOO_LARGE, "Content Too Large"},
	{416, E_OUT_OF_RANGE, "Range Not Satisfiable"},
	{417, E_NONE, "Expectation Failed"},
	{429, E_LIMIT_REACHED, "Too Many Requests"},
	{431, E_HEADERS_TOO_LARGE, "Request Header Fields Too Large"},
	{500, E_INTERNAL, "Internal Server Error"},
	{501, E_UNSUPPORTED, "Not Implemented"},
	{503, E_UNAVAILABLE, "Service Unavailable"},
	{507, E_NO_SPACE, "Insufficient Storage"},
};

const char *http_reason_phrase(int status)
{
	for (size_t i = 0; i < COUNT(statuses); i++)
		if (statuses[i].status == status)
			return statuses[i].phrase;
	return "";
}

static int status_for(enum error_code code)
{
	for (size_t i = 0; i < COUNT(statuses); i++)
		if (code != E_NONE && statuses[i].code == code)
			return statuses[i].status;
	return 500;
}

void reply_free(struct reply *reply)
{
	buf_free(&reply->headers);
	buf_free(&reply->trailers);
	buf_free(&reply->output);
	*reply = (struct reply){0};
}

bool reply_next_header(const struct buf *headers, struct reply_header *header)
{
	if (headers->length == 0)
		return false;
	const char *first = (const char *)headers->data;
	header->name = header->name == NULL ? first : strchr(header->value, '\0') + 1;
	if (header->name == first + headers->length)
		return false;
	header->value = strchr(header->name, '\0') + 1;
	return true;
}

void http_set_header(struct http_request *request, const char *name, const char *format, ...)
{
	auto_free char *value = NULL;
	va_list arguments;
	va_start(arguments, format);
	if (vasprintf(&value, format, arguments) < 0)
		abort();
	va_end(arguments);
	for (char *letter = value; *letter != '\0'; letter++)
		if (iscntrl((unsigned char)*letter))
			*letter = '?';
	buf_append(&request->reply.headers, name, strlen(name) + 1);
	buf_append(&request->reply.headers, value, strlen(value) + 1);
}

bool http_takes_trailers(const struct http_request *request)
{
	return strcmp(request->version, "2") == 0;
}

void http_set_trailer(struct http_request *request, const char *name, const char *value)
{
	buf_append(&request->reply.trailers, name, strlen(name) + 1);
	buf_append(&request->reply.trailers, value, strlen(value) + 1);
}

static void set_date(struct http_request *request)
{
	time_t now = time(NULL);
	struct tm parts;
	char text[TIME_TEXT_SIZE];
	strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&now, &parts));
	http_set_header(request, "Date", "%s", text);
}

void http_begin(struct http_request *request, int status, const char *content_type, int64_t length)
{
	struct reply *reply = &request->reply;
	bool has_content = status != 204 && status != 304;
	reply->status = status;
	reply->length = length;
	reply->has_body = has_content && strcmp(http_method(request), "HEAD") != 0;
	if (has_content && content_type != NULL)
		http_set_header(request, "Content-Type", "%s", content_type);
	if (has_content && length >= 0)
		http_set_header(request, "Content-Length", "%" PRId64, length);
	http_set_header(request, "X-Content-Type-Options", "nosniff");
	set_date(request);
	connection_wake(request->connection);
}

void http_begin_tunnel(struct http_request *request, const char *protocol)
{
	http_set_header(request, "Connection", "Upgrade");
	http_set_header(request, "Upgrade", "%s", protocol);
	http_begin(request, 101, NULL, -1);
	request->is_tunnel = true;
	request->body_complete = request->body_end_told = false;
}

bool http_is_tunnel(const struct http_request *request)
{
	return request->is_tunnel;
}

void http_half_close(struct http_request *request)
{
	request->owes_half_close = true;
	connection_wake(request->connection);
}

bool http_write(struct http_request *request, const void *data, size_t length)
{
	struct reply *reply = &request->reply;
	if (!reply->has_body)
		return true;
	/* The peer would take bytes beyond the declared length for the next reply. */
	if (reply->length >= 0 && length > (uint64_t)reply->length - reply->written)
		length = (size_t)((uint64_t)reply->length - reply->written);
	if (reply->output.length == 0)
		reply->output_moved_ms = clock_steady_ms();
	buf_append(&reply->output, data, length);
	reply->written += length;
	connection_wake(request->connection);
	if (reply->output.length < REPLY_BUFFER_FULL)
		return true;
	reply->owes_writable = true;
	return false;
}

void http_end(struct http_request *request)
{
	struct reply *reply = &request->reply;
	bool cut_short =
		reply->has_body && reply->length >= 0 && reply->written < (uint64_t)reply->length;
	reply->state = reply->status == 0 || cut_short ? REPLY_BROKEN : REPLY_COMPLETE;
	connection_wake(request->connection);
}

void http_abort(struct http_request *request)
{
	request->reply.state = REPLY_BROKEN;
	connection_wake(request->connection);
}

void http_reply(struct http_request *request, int status, const char *content_type,
		const void *body, size_t length)
{
	http_begin(request, status, content_type, (int64_t)length);
	http_write(request, body, length);
	http_end(request);
}

void http_reply_json(struct http_request *request, int status, const json_t *body)
{
	auto_buf struct buf text = {0};
	json_append(&text, body);
	buf_append_u8(&text, '\n');
	http_reply(request, status, "application/json", text.data, text.length);
}

void reply_error_as(struct http_request *request, int status, const struct error *err)
{
	auto_json json_t *body = json_pack("{so}", "error", json_from_error(err));
	if (err->code == E_LIMIT_REACHED)
		http_set_header(request, "Retry-After", "%u",
				err->retry_after_s > 0 ? err->retry_after_s : 1);
	http_reply_json(request, status, body);
}

void http_translate_errors(struct http_request *request, http_error_fn *reply)
{
	request->translate_error = reply;
}

void http_reply_error(struct http_request *request, const struct error *err)
{
	http_statistics.unauthorized += err->code == E_UNAUTHORIZED;
	if (request->reply.status != 0)
		http_abort(request);
	else if (request->translate_error != NULL)
		request->translate_error(request, err);
	else
		reply_error_as(request, status_for(err->code), err);
}
