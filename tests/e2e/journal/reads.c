#include "tests/e2e/journal/reads.h"

#include "tests/support/sse.h"

#include <sys/param.h>

static const char *const stream_queries[] = {"", "&stream=stdout", "&stream=stderr"};

struct read {
	const struct model *model;
	const char *path;
	enum stream stream;
	size_t from, to; /* what it asks for; `to` may be before `from` */
};

static void check_bytes_at(const struct read *read, size_t offset, const void *data, size_t length)
{
	const struct buf *bytes = &read->model->bytes[read->stream];
	expect(length == 0 || (offset + length <= bytes->length &&
			       memcmp(bytes->data + offset, data, length) == 0),
	       read->model, "%s: %zu bytes at %zu", read->path, length, offset);
}

static bool overlap(struct range one, struct range other)
{
	return MAX(one.from, other.from) < MIN(one.to, other.to);
}

static void check_raw(const struct read *read, bool follows)
{
	const struct model *model = read->model;
	struct range gap = model_gap_in(model, read->stream);
	bool meets_gap = overlap(gap, (struct range){read->from, read->to});
	struct reply *reply = api("GET", read->path, .may_break = meets_gap && follows);
	if (meets_gap && read->from >= gap.from) {
		expect(reply->status == 410 && (size_t)int_of(reply, "error.offset") == gap.to,
		       model, "%s, with a gap up to %zu: %d %.300s", read->path, gap.to,
		       reply->status, reply->text);
		return;
	}
	check_bytes_at(read, read->from, reply->text, reply->body.length);
	if (meets_gap && follows) {
		expect(reply->broken, model, "%s", read->path);
		return;
	}
	size_t end = meets_gap ? gap.from : MAX(read->from, read->to);
	expect(reply->status == 200 && read->from + reply->body.length == end, model,
	       "%s: %d with %zu bytes", read->path, reply->status, reply->body.length);
	assert_text(reply_header(reply, "Sandbar-Offset"), text("%zu", read->from));
}

static void check_stream_name(const struct read *read, struct range piece, const char *name)
{
	enum stream named = strcmp(name, "stderr") == 0 ? ERR : OUT;
	size_t count = model_offset_in(read->model, named, piece.to) -
		       model_offset_in(read->model, named, piece.from);
	expect(read->stream == BOTH ? count == piece.to - piece.from : read->stream == named,
	       read->model, "%s: %s at %zu", read->path, name, piece.from);
}

/* The events must follow each other with no hole. One that `is_live` may have bytes that were
 * dropped since. Returns where they end. */
static size_t check_events(const struct read *read, const struct reply *reply, bool is_live)
{
	const struct model *model = read->model;
	struct range gap = model_gap_in(model, read->stream);
	size_t exit_offset = model_offset_in(model, read->stream, model->exit_offset);
	auto_buf struct buf output = {0};
	json_t *events = sse_parse(reply, &output)->json;
	size_t offset = read->from;
	size_t exits = 0;
	for (size_t i = 0; i < json_array_size(events); i++) {
		json_t *event = json_array_get(events, i);
		json_t *data = json_object_get(event, "data");
		const char *type = json_get_text(event, "event", "");
		struct range piece = {offset, (size_t)json_get_int(event, "id", (int64_t)offset)};
		bool is_right = piece.to == offset;
		if (strcmp(type, "output") == 0) {
			is_right = (size_t)json_get_int(data, "offset", -1) == offset &&
				   piece.to - offset <= output.length &&
				   (is_live || !overlap(piece, gap));
		} else if (strcmp(type, "gap") == 0) {
			is_right = (size_t)json_get_int(data, "from", -1) == offset &&
				   (size_t)json_get_int(data, "to", -1) == piece.to &&
				   offset >= gap.from && piece.to <= gap.to;
		} else if (strcmp(type, "exit") == 0) {
			is_right = is_right && offset == MAX(read->from, exit_offset);
			exits++;
		}
		expect(is_right && strcmp(type, "error") != 0, model, "%s, at %zu: %.300s",
		       read->path, offset, text_of_json(event));
		if (strcmp(type, "output") == 0) {
			check_bytes_at(read, offset, output.data, piece.to - offset);
			check_stream_name(read, piece, json_get_text(data, "stream", ""));
			buf_consume(&output, piece.to - offset);
		}
		offset = piece.to;
	}
	expect(output.length == 0, model, "%s", read->path);
	expect(reply->broken || exits == (model->has_ended && offset >= exit_offset), model,
	       "%s: %zu exits", read->path, exits);
	return offset;
}

static void check_as_events(const struct read *read)
{
	struct reply *reply = api("GET", read->path, .headers = LIST(ACCEPT_EVENTS));
	size_t end = check_events(read, assert_status(reply, 200), false);
	expect(end == MAX(read->from, read->to), read->model, "%s ended at %zu", read->path, end);
}

/* Mostly at or beside a place where something changes. */
static size_t random_offset(const struct model *model, enum stream stream, struct random *random)
{
	size_t places[] = {0, model->gap.from, model->gap.to, model->exit_offset,
			   model_size(model)};
	size_t choice = random_below(random, COUNT(places) + 3);
	size_t place = choice < COUNT(places) ? places[choice]
					      : random_below(random, model_size(model) + 1);
	size_t beside = model_offset_in(model, stream, place) + random_below(random, 3);
	return beside > 0 ? beside - 1 : 0;
}

void check_random_read(const struct model *model, struct random *random)
{
	struct read read = {.model = model, .stream = (enum stream)random_below(random, 3)};
	size_t size = model->bytes[read.stream].length;
	read.from = random_offset(model, read.stream, random);
	read.to = size;
	long long offset = (long long)read.from;
	if (read.from < size && random_below(random, 3) == 0)
		offset -= (long long)(size + (read.from == 0 ? random_below(random, 3) : 0));
	read.path =
		text("%s/output?offset=%lld%s", model->path, offset, stream_queries[read.stream]);
	if (read.from > size && model->is_closed) {
		assert_number(int_of(assert_status(api_get("%s", read.path), 416), "error.offset"),
			      size);
		return;
	}

	size_t stop = random_offset(model, read.stream, random);
	if (stop > read.from) {
		read.path = text("%s&limit=%zu", read.path, stop - read.from);
		read.to = MIN(read.to, stop);
	}
	size_t follow = random_below(random, 4);
	bool until_exit = follow == 0 && model->has_ended;
	bool until_close = follow == 1 && model->is_closed;
	if (until_exit)
		read.to = MIN(read.to, model_offset_in(model, read.stream, model->exit_offset));
	if (until_exit || until_close)
		read.path = text("%s&follow=%s", read.path, until_exit ? "exit" : "close");

	if (random_below(random, 2) == 0)
		check_raw(&read, until_exit || until_close);
	else
		check_as_events(&read);
}

void check_whole_log(const struct model *model)
{
	for (enum stream stream = BOTH; stream <= ERR; stream++)
		check_as_events(&(struct read){
			model, text("%s/output?offset=0%s", model->path, stream_queries[stream]),
			stream, 0, model->bytes[stream].length});
}

void follower_begin(struct follower *follower, const struct model *model, struct random *random)
{
	enum stream stream = (enum stream)random_below(random, 3);
	size_t offset = random_below(random, model->bytes[stream].length + 1);
	const char *path = text("%s/output?follow=close&offset=%zu%s", model->path, offset,
				stream_queries[stream]);
	*follower = (struct follower){
		.stream = stream,
		.offset = offset,
		.call = api_begin("GET", path, .headers = LIST(ACCEPT_EVENTS), .may_break = true),
	};
}

void follower_end(struct follower *follower)
{
	if (follower->call != NULL)
		follower->reply = api_finish(follower->call);
	follower->call = NULL;
}

void follower_check(struct follower *follower, const struct model *model)
{
	const struct reply *reply = follower->reply;
	follower->reply = NULL;
	if (reply == NULL || (reply->broken && reply->body.length == 0))
		return;
	struct read read = {model, "a follower", follower->stream, follower->offset, 0};
	size_t end = check_events(&read, reply, true);
	expect(reply->broken || end == model->bytes[read.stream].length, model, "it ended at %zu",
	       end);
}
