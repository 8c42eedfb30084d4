/* Bounds the memory that unread replies hold together: those that are queued whole, and so cannot
 * wait for their peers, and those streamed over HTTP/2, of which one connection can have thousands.
 */
#include "base/log.h"
#include "server/http/request_state.h"

#include <string.h>

#define LARGE_BYTES MIB
#define LARGE_STREAMED_BYTES (16 * KIB)
#define TOTAL_BYTES_MAX (256 * MIB)

struct large_reply {
	struct http_request *request;
	size_t size; /* it is all held until the last byte has gone */
	uint64_t written;
	size_t unsent;
	TAILQ_ENTRY(large_reply) entry;
};

/* The one whose peer has been idle longest is first. */
static TAILQ_HEAD(, large_reply) replies = TAILQ_HEAD_INITIALIZER(replies);
static size_t total_bytes;

void large_reply_forget(struct http_request *request)
{
	struct large_reply *large = request->large_reply;
	if (large == NULL)
		return;
	request->large_reply = NULL;
	TAILQ_REMOVE(&replies, large, entry);
	total_bytes -= large->size;
	free(large);
}

static void break_off(struct http_request *request)
{
	struct error err;
	fail(&err, E_UNAVAILABLE, "too many large replies are unread");
	log_warn("reply_broken_off", "path", request->path, "error", err.message);
	large_reply_forget(request);
	request_fail(request, &err);
	buf_free(&request->reply.output);
	http_abort(request);
}

static void add(struct http_request *request)
{
	const struct buf *output = &request->reply.output;
	while (total_bytes + output->capacity > TOTAL_BYTES_MAX && !TAILQ_EMPTY(&replies))
		break_off(TAILQ_FIRST(&replies)->request);
	struct large_reply *large = mem_alloc(sizeof *large);
	*large = (struct large_reply){.request = request,
				      .size = output->capacity,
				      .written = request->reply.written,
				      .unsent = output->length};
	TAILQ_INSERT_TAIL(&replies, large, entry);
	total_bytes += large->size;
	request->large_reply = large;
}

static bool is_large(const struct http_request *request)
{
	const struct reply *reply = &request->reply;
	if (reply->state == REPLY_OPEN)
		return strcmp(request->version, "2") == 0 &&
		       reply->output.length >= LARGE_STREAMED_BYTES;
	return reply->state == REPLY_COMPLETE && reply->output.length >= LARGE_BYTES;
}

void large_reply_track(struct http_request *request)
{
	const struct large_reply *large = request->large_reply;
	size_t unsent = request->reply.output.length;
	bool has_not_moved = large != NULL && unsent == large->unsent &&
			     request->reply.written == large->written;
	if (has_not_moved || (large == NULL && !is_large(request)))
		return;
	large_reply_forget(request);
	if (unsent > 0)
		add(request);
}
