#include "clients/cli/stream_reader.h"

#include "clients/cli/retry.h"

#include <inttypes.h>
#include <sys/param.h>
#include <unistd.h>

/* Plain HTTP has no pings, so we ask again after this much quiet. */
#define SILENCE_MS 10000
#define REFUSAL_BYTES_MAX (64 * KIB)
#define STATUS_OK 200

struct stream_reader {
	struct endpoint *endpoint;
	const struct process_address *address;
	const char *stream;
	uint64_t offset;
	const struct stream_reader_events *events;
	void *context;
	struct http_call *call;
	int status; /* 0 until the call has a head */
	struct buf refusal;
	struct retry retry;
	struct timer *next_try;
};

static void on_head(void *context, const struct http_head *head)
{
	((struct stream_reader *)context)->status = head->status;
}

static void on_body(void *context, const uint8_t *data, size_t length)
{
	struct stream_reader *reader = context;
	if (reader->status != STATUS_OK) {
		buf_append(&reader->refusal, data,
			   MIN(length, REFUSAL_BYTES_MAX - reader->refusal.length));
		return;
	}
	reader->retry = (struct retry){0};
	reader->events->output(reader->context, STDOUT_FILENO, reader->offset, data, length);
	reader->offset += length;
}

static void on_done(void *context, const struct error *failure)
{
	struct stream_reader *reader = context;
	reader->call = NULL;
	struct error err;
	if (failure != NULL) {
		err = *failure;
	} else if (reader->status != STATUS_OK) {
		endpoint_refusal(reader->endpoint, reader->status, &reader->refusal, &err);
	} else {
		reader->events->ended(reader->context, NULL);
		return;
	}
	if (err.code == E_GONE && err.has_offset && err.offset > reader->offset) {
		reader->events->gap(reader->context, reader->offset, err.offset);
		reader->offset = err.offset;
		timer_start(reader->next_try, 0);
	} else if (err.code == E_TIMEOUT && reader->status == STATUS_OK) {
		reader->retry = (struct retry){0};
		timer_start(reader->next_try, 0);
	} else if (!retry_later(&reader->retry, reader->endpoint, reader->next_try, &err)) {
		reader->events->ended(reader->context, &err);
	}
}

static void request_output(void *context)
{
	static const struct http_call_events events = {
		.head = on_head, .body = on_body, .done = on_done};
	struct stream_reader *reader = context;
	auto_free char *query = mem_printf("/output?follow=close&stream=%s&offset=%" PRIu64,
					   reader->stream, reader->offset);
	auto_free char *path = address_path(reader->address, query);
	auto_free char *target = endpoint_target(reader->endpoint, path);
	auto_free char *headers = endpoint_headers(reader->endpoint, reader->address->uid);
	struct http_call_request request = {
		.method = "GET", .target = target, .headers = headers, .silence_ms = SILENCE_MS};
	reader->status = 0;
	reader->refusal.length = 0;
	reader->call = http_call_start(reader->endpoint->http, &request, &events, reader);
}

struct stream_reader *stream_reader_open(struct endpoint *endpoint,
					 const struct process_address *address, const char *stream,
					 uint64_t offset, const struct stream_reader_events *events,
					 void *context)
{
	struct stream_reader *reader = mem_alloc(sizeof *reader);
	*reader = (struct stream_reader){.endpoint = endpoint,
					 .address = address,
					 .stream = stream,
					 .offset = offset,
					 .events = events,
					 .context = context,
					 .next_try = timer_new(request_output, reader)};
	request_output(reader);
	return reader;
}

void stream_reader_set_reading(struct stream_reader *reader, bool reading)
{
	if (reader->call != NULL && reader->status == STATUS_OK)
		http_call_set_reading(reader->call, reading);
}

void stream_reader_close(struct stream_reader *reader)
{
	http_call_cancel(reader->call);
	timer_free(reader->next_try);
	buf_free(&reader->refusal);
	free(reader);
}
