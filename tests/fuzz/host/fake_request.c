#include "tests/fuzz/host/fake_request.h"

#include "tests/fuzz/fuzz.h"

void request_add_header(struct http_request *request, const char *name, const char *value)
{
	struct error err;
	CHECK(value[0] == '\0' || http_headers_add(&request->headers, name, value, &err) == 0);
}

const char *http_path(const struct http_request *request)
{
	return request->path;
}

const char *http_query(const struct http_request *request)
{
	return request->query;
}

const char *http_header(const struct http_request *request, const char *name)
{
	return http_headers_get(&request->headers, name);
}

void http_watch(struct http_request *request, const struct http_request_events *events,
		void *context)
{
	request->events = events;
	request->context = context;
}

void http_pause_body(struct http_request *request, bool paused)
{
	CHECK(!request->has_ended);
	request->is_paused = paused;
}

void http_allow_silence(struct http_request *request, bool allowed)
{
	CHECK(!request->has_ended);
}

void http_set_header(struct http_request *request, const char *name, const char *format, ...)
{
	CHECK(!request->has_ended);
}

void http_begin(struct http_request *request, int status, const char *content_type, int64_t length)
{
	CHECK(!request->has_ended);
}

bool http_write(struct http_request *request, const void *data, size_t length)
{
	CHECK(!request->has_ended);
	buf_append(request->reply, data, length);
	return true;
}

void http_set_trailer(struct http_request *request, const char *name, const char *value)
{
	for (const char *at = value; *at != '\0'; at++)
		CHECK(*at >= ' ' && *at <= '~');
	buf_printf(request->reply, "%s: %s\n", name, value);
}

void http_end(struct http_request *request)
{
	CHECK(!request->has_ended);
	request->has_ended = true;
}
