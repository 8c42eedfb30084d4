/* A streamed reply waits for its peer, but one that is queued whole cannot. This bounds the memory
 * that those hold together. */
#include "base/log.h"
#include "server/http/exchange.h"

#define LARGE_BYTES MIB
#define TOTAL_BYTES_MAX (256 * MIB)

struct large_reply {
	struct http_request *request;
	size_t size; /* it is all held until the last byte has gone */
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
	log_warn("reply_broken_off", "path", request->path, "error",
		 "too many large replies are unread");
	large_reply_forget(request);
	buf_free(&request->reply.output);
	http_abort(request);
}

static void add(struct http_request *request, size_t size)
{
	while (total_bytes + size > TOTAL_BYTES_MAX && !TAILQ_EMPTY(&replies))
		break_off(TAILQ_FIRST(&replies)->request);
	struct large_reply *large = mem_alloc(sizeof *large);
	*large = (struct large_reply){.request = request, .size = size, .unsent = size};
	TAILQ_INSERT_TAIL(&replies, large, entry);
	total_bytes += size;
	request->large_reply = large;
}

void large_reply_track(struct http_request *request)
{
	struct large_reply *large = request->large_reply;
	size_t unsent = request->reply.output.length;
	if (large == NULL) {
		if (request->reply.state == REPLY_COMPLETE && unsent >= LARGE_BYTES)
			add(request, unsent);
	} else if (unsent == 0) {
		large_reply_forget(request);
	} else if (unsent < large->unsent) {
		large->unsent = unsent;
		TAILQ_REMOVE(&replies, large, entry);
		TAILQ_INSERT_TAIL(&replies, large, entry);
	}
}
