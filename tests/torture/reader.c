#include "tests/torture/reader.h"

#include "base/clock.h"

#include <openssl/evp.h>
#include <string.h>
#include <sys/param.h>

static void require_offset(const struct reader *reader, int64_t offset)
{
	verify(offset == (int64_t)reader->offset, "%s: a reader at %zu was sent on to %lld",
	       reader->transcript->path, reader->offset, (long long)offset);
}

void reader_take_bytes(struct reader *reader, enum stream label, size_t offset, const void *data,
		       size_t length)
{
	require_offset(reader, (int64_t)offset);
	saw_log(reader->transcript, label, offset, data, length);
	reader->offset += length;
}

static void take_gap(struct reader *reader, int64_t from, int64_t to)
{
	require_offset(reader, from);
	saw_gap(reader->transcript, (size_t)from, (size_t)to);
	reader->offset = (size_t)to;
}

static void take_end(struct reader *reader)
{
	saw_end(reader->transcript, reader->offset);
	reader->has_ended = true;
}

void reader_take_message(struct reader *reader, const char *type, const json_t *members)
{
	if (strcmp(type, "gap") == 0) {
		take_gap(reader, json_get_int(members, "from", -1),
			 json_get_int(members, "to", -1));
	} else if (strcmp(type, "exit") == 0) {
		verify(json_get_int(members, "exit_offset", INT64_MAX) <= (int64_t)reader->offset,
		       "%s: its exit came before its output", reader->transcript->path);
		saw_status(reader->transcript, members);
	} else if (strcmp(type, "end") == 0) {
		take_end(reader);
	} else {
		verify(strcmp(json_get_text(members, "code", ""), "unavailable") == 0,
		       "%s: a reader got %s %.500s", reader->transcript->path, type,
		       json_dumps(members, 0));
	}
}

static long choose_leaving(struct reader *reader)
{
	struct random *random = &reader->client->random;
	return one_in(random, 4) ? 1 + (long)random_below(random, 60) : 0;
}

/* Raw bytes */

struct raw_read {
	struct reader *reader;
	size_t start;
};

static bool take_raw(struct answer *answer, void *context)
{
	const struct raw_read *read = context;
	struct reader *reader = read->reader;
	verify(answer->offset == (int64_t)read->start, "%s: asked for %zu, got %lld",
	       reader->transcript->path, read->start, (long long)answer->offset);
	reader_take_bytes(reader, BOTH, reader->offset, answer->body.data, answer->body.length);
	buf_consume(&answer->body, answer->body.length);
	return reader->offset < reader->goal;
}

/* Returns whether a 200 came whole. */
static bool read_raw(struct reader *reader, const char *query, long leave_after_ms)
{
	struct answer *answer = client_try(
		reader->client, "GET",
		path_of("%s/output?offset=%zu&%s", reader->transcript->path, reader->offset, query),
		.leave_after_ms = leave_after_ms, .take = take_raw,
		.context = &(struct raw_read){reader, reader->offset});
	if (answer->broken || answer->status == 503)
		return false;
	if (answer->status == 410) {
		take_gap(reader, (int64_t)reader->offset, answer->offset);
		return false;
	}
	succeeded(answer);
	tally(READ_RAW);
	return true;
}

/* Server-sent events */

static void take_output_event(struct reader *reader, const json_t *data)
{
	const char *encoded = json_get_text(data, "data", "");
	size_t length = strlen(encoded);
	auto_free uint8_t *bytes = mem_alloc(length + 1);
	int decoded = EVP_DecodeBlock(bytes, (const uint8_t *)encoded, (int)length);
	verify(decoded > 0, "not base64: %.100s", encoded);
	reader_take_bytes(
		reader, strcmp(json_get_text(data, "stream", ""), "stderr") == 0 ? STDERR : STDOUT,
		(size_t)json_get_int(data, "offset", -1), bytes,
		(size_t)decoded - (length - strcspn(encoded, "=")));
	tally(READ_EVENTS);
}

static void take_event(struct reader *reader, char *event)
{
	char *type = strstr(event, "event: ");
	char *line = strstr(event, "\ndata: ");
	if (type == NULL || line == NULL)
		return;
	*line = '\0';
	type += strlen("event: ");
	auto_json json_t *data = json_loads(line + strlen("\ndata: "), 0, NULL);
	if (strcmp(type, "output") == 0)
		take_output_event(reader, data);
	else
		reader_take_message(reader, type, data);
	if (strncmp(event, "id: ", strlen("id: ")) == 0)
		require_offset(reader, strtoll(event + strlen("id: "), NULL, 10));
}

static bool take_events(struct answer *answer, void *context)
{
	struct reader *reader = context;
	struct buf *body = &answer->body;
	for (char *end; (end = memmem(buf_text(body), body->length, "\n\n", 2)) != NULL;) {
		*end = '\0';
		take_event(reader, (char *)body->data);
		buf_consume(body, (size_t)(end + 2 - (char *)body->data));
	}
	return reader->offset < reader->goal;
}

static void follow_events(struct reader *reader)
{
	struct answer *answer = client_try(
		reader->client, "GET", path_of("%s/output?follow=close", reader->transcript->path),
		.headers = {"Accept: text/event-stream",
			    path_of("Last-Event-ID: %zu", reader->offset)},
		.leave_after_ms = choose_leaving(reader), .take = take_events, .context = reader);
	if (!answer->broken && answer->status != 503)
		succeeded(answer);
}

void reader_follow(struct reader *reader)
{
	int64_t since = clock_steady_ms();
	while (!reader->has_ended && reader->offset < reader->goal) {
		size_t before = reader->offset;
		size_t way = random_below(&reader->client->random, 3);
		if (way == 0 || reader->feed != NULL)
			reader_attach(reader);
		else if (way == 1)
			follow_events(reader);
		else if (read_raw(reader, "follow=close", choose_leaving(reader)))
			take_end(reader);
		if (reader->offset == before && !reader->has_ended)
			client_back_off(reader->client, since, reader->transcript->path);
	}
}

/* Reading again */

static void read_stream_again(struct client *client, struct transcript *transcript,
			      enum stream stream)
{
	size_t shown = transcript->shown[stream];
	size_t offset = random_below(&client->random, shown + 1);
	struct answer *answer =
		client_try(client, "GET",
			   path_of("%s/output?stream=%s&offset=%zu", transcript->path,
				   stream == STDOUT ? "stdout" : "stderr", offset));
	if (answer->broken || answer->status == 503)
		return;
	saw_stream(transcript, stream, offset, succeeded(answer)->body.data, answer->body.length);
	verify(offset + answer->body.length >= shown, "%s: a stream shrank from %zu bytes",
	       transcript->path, shown);
	tally(READ_STREAM);
}

void read_again(struct client *client, struct transcript *transcript)
{
	bool may_have_gap = transcript->planned[BOTH] > LOG_BYTES;
	enum stream stream = may_have_gap ? BOTH : (enum stream)random_below(&client->random, 3);
	if (stream != BOTH) {
		read_stream_again(client, transcript, stream);
		return;
	}
	size_t shown = transcript->shown[BOTH];
	struct reader reader = {client, transcript, random_below(&client->random, shown + 1),
				.goal = SIZE_MAX};
	size_t limit = random_size(&client->random, LOG_BYTES);
	size_t stop = reader.offset + limit;
	if (read_raw(&reader, path_of("limit=%zu", limit), 0))
		verify(reader.offset <= stop && (may_have_gap || reader.offset >= MIN(stop, shown)),
		       "%s: a read up to %zu stopped at %zu, though %zu bytes were shown",
		       transcript->path, stop, reader.offset, shown);
}
