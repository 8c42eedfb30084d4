#include "guest/calls/job.h"

#include "base/fd.h"
#include "base/link.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

#define READ_SIZE (128 * KIB)
#define GATHERED_BYTES_MAX (64 * KIB)

struct job {
	int fd;
	int locks;
	struct buf incoming;
	struct buf outgoing;
	bool body_ended;
	bool gathering;
};

static int fail_abandoned(struct error *err)
{
	return fail(err, E_UNAVAILABLE, "the call was abandoned");
}

static int read_frame(struct job *job, struct link_frame *frame, struct error *err)
{
	struct buf *incoming = &job->incoming;
	for (;;) {
		int found = link_parse(incoming->data, incoming->length, LINK_DATA_MAX, frame, err);
		if (found > 0)
			buf_consume(incoming, LINK_HEADER_SIZE + frame->length);
		if (found != 0)
			return found;
		ssize_t got = read(job->fd, buf_reserve(incoming, READ_SIZE), READ_SIZE);
		if (got <= 0)
			return fail_abandoned(err);
		incoming->length += (size_t)got;
	}
}

ssize_t job_read(struct job *job, const uint8_t **data, struct error *err)
{
	if (job->body_ended)
		return 0;
	struct link_frame frame;
	if (read_frame(job, &frame, err) < 0)
		return -1;
	job->body_ended = frame.type == LINK_EOF;
	*data = frame.payload;
	return (ssize_t)frame.length;
}

static int send_frame(struct job *job, enum link_type type, const void *payload, size_t length,
		      struct error *err)
{
	link_append(&job->outgoing, type, 0, payload, length);
	if (job->gathering && type != LINK_RESULT && job->outgoing.length < GATHERED_BYTES_MAX)
		return 0;
	int result = fd_write_all(job->fd, job->outgoing.data, job->outgoing.length);
	buf_consume(&job->outgoing, job->outgoing.length);
	return result < 0 ? fail_abandoned(err) : 0;
}

/* Takes `object`. */
static int send_object(struct job *job, enum link_type type, json_t *object, struct error *err)
{
	auto_buf struct buf text = {0};
	json_append(&text, object);
	json_decref(object);
	if (text.length > LINK_GUEST_PAYLOAD_MAX)
		return fail(err, E_TOO_LARGE, "the answer is over %zu bytes: ask for less",
			    LINK_GUEST_PAYLOAD_MAX);
	return send_frame(job, type, text.data, text.length, err);
}

int job_send_head(struct job *job, json_t *head, struct error *err)
{
	return send_object(job, LINK_HEAD, head, err);
}

int job_send(struct job *job, const void *data, size_t length, struct error *err)
{
	for (size_t sent = 0; sent < length; sent += LINK_DATA_MAX)
		if (send_frame(job, LINK_DATA, (const uint8_t *)data + sent,
			       MIN(length - sent, LINK_DATA_MAX), err) < 0)
			return -1;
	return 0;
}

void job_gather(struct job *job)
{
	job->gathering = true;
}

void job_defer_cancel(void)
{
	signal(SIGTERM, SIG_IGN);
}

int job_lock(struct job *job, uint64_t number, struct error *err)
{
	struct flock byte = {.l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1};
	if (fcntl(job->locks, F_SETLKW, &byte) < 0)
		return fail_errno(err, "cannot wait for other changes");
	return 0;
}

static void answer(struct job *job, job_fn *run, const json_t *args)
{
	struct error err;
	job->gathering = false;
	json_t *result = run(job, args, &err);
	if (result == NULL ||
	    send_object(job, LINK_RESULT, json_pack("{s:o}", "result", result), &err) < 0)
		send_object(job, LINK_RESULT, json_pack("{s:o}", "error", json_from_error(&err)),
			    &err);
}

void job_main(int fd, int locks, const struct job_kind *kind, const json_t *args)
{
	prctl(PR_SET_NAME, kind->stays ? "sandbar-reader" : "sandbar-job");
	signal(SIGTERM, SIG_DFL);
	struct job job = {.fd = fd, .locks = locks};
	answer(&job, kind->run, args);
	struct error err;
	for (struct link_frame next; kind->stays && read_frame(&job, &next, &err) > 0;) {
		auto_json json_t *next_args =
			json_parse(next.payload, next.length, JSON_DEPTH_DEFAULT, &err);
		if (next_args == NULL)
			break;
		answer(&job, kind->run, next_args);
	}
	_exit(EXIT_SUCCESS);
}
