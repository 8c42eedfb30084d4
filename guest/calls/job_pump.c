#include "guest/calls/job_pump.h"

#include "base/fd.h"
#include "guest/children.h"
#include "guest/loop.h"
#include "guest/spare.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#define JOB_FD 3
#define LOCKS_FD 4
#define READ_SIZE (128 * KIB)
/* Long enough for an agent's next turn. An idle sandbox should not hold its memory. */
#define SPARE_MS 30000

struct pump {
	struct call *call;
	const struct job_kind *kind;
	struct child job;
	bool spare_is_silent; /* it was given to a spare, which has sent nothing yet */
	struct watch socket;
	struct buf to_job;
	bool fed_all; /* the job has been given the body's end, or wants no more */
	struct buf from_job;
	size_t data_sent; /* of the DATA frame at the front of `from_job` */
};

enum flow {
	FLOW_WANTS_MORE,
	FLOW_BLOCKED,
	FLOW_ENDED
};

/* The last job to finish, of the kinds that stay. */
static struct spare spare;
static const struct job_kind *spare_kind;

static void frame_body(struct pump *pump)
{
	struct call *call = pump->call;
	size_t length = MIN(call->body.length, LINK_DATA_MAX);
	if (length > 0) {
		link_append(&pump->to_job, LINK_DATA, 0, call->body.data, length);
		call_consume(call, length);
	}
	if (call->body.length == 0 && call->body_ended) {
		link_append(&pump->to_job, LINK_EOF, 0, NULL, 0);
		pump->fed_all = true;
	}
}

static void feed_job(struct pump *pump)
{
	for (;;) {
		if (pump->to_job.length == 0 && !pump->fed_all)
			frame_body(pump);
		if (pump->to_job.length == 0)
			return;
		ssize_t written = write(pump->socket.fd, pump->to_job.data, pump->to_job.length);
		if (written < 0)
			break;
		buf_consume(&pump->to_job, (size_t)written);
	}
	/* A job that has gone may still have left its result. */
	if (errno != EAGAIN) {
		buf_free(&pump->to_job);
		pump->fed_all = true;
	}
}

static void end_call(struct call *call, const struct link_frame *frame)
{
	struct error err;
	auto_json json_t *outcome =
		json_parse(frame->payload, frame->length, JSON_DEPTH_DEFAULT, &err);
	json_t *result = json_object_get(outcome, "result");
	if (result != NULL) {
		call_succeed(call, json_incref(result));
		return;
	}
	if (outcome != NULL)
		json_to_error(json_object_get(outcome, "error"), &err);
	call_fail(call, &err);
}

static void keep_as_spare(struct pump *pump)
{
	/* It may have been killed since it answered. */
	if (!pump->kind->stays || pump->job.pid == 0)
		return;
	watch_set(&pump->socket, 0);
	spare_keep(&spare, &pump->job, fd_take(&pump->socket.fd), SPARE_MS);
	spare_kind = pump->kind;
}

static enum flow forward_frames(struct pump *pump)
{
	for (;;) {
		struct link_frame frame;
		struct error err;
		int found = link_parse(pump->from_job.data, pump->from_job.length,
				       LINK_GUEST_PAYLOAD_MAX, &frame, &err);
		if (found == 0)
			return FLOW_WANTS_MORE;
		if (found < 0) {
			call_fail(pump->call, &err);
			return FLOW_ENDED;
		}
		if (frame.type == LINK_RESULT) {
			keep_as_spare(pump);
			end_call(pump->call, &frame);
			return FLOW_ENDED;
		}
		if (frame.type == LINK_HEAD) {
			call_send_head(pump->call, frame.payload, frame.length);
		} else {
			pump->data_sent +=
				call_send_data(pump->call, frame.payload + pump->data_sent,
					       frame.length - pump->data_sent);
			if (pump->data_sent < frame.length)
				return FLOW_BLOCKED;
			pump->data_sent = 0;
		}
		buf_consume(&pump->from_job, LINK_HEADER_SIZE + frame.length);
	}
}

static void pump_progress(struct call *call)
{
	struct pump *pump = call->state;
	feed_job(pump);
	enum flow flow = forward_frames(pump);
	if (flow != FLOW_ENDED)
		watch_set(&pump->socket, (flow == FLOW_WANTS_MORE ? EPOLLIN : 0) |
						 (pump->to_job.length > 0 ? EPOLLOUT : 0));
}

static int fork_job(struct pump *pump, struct error *err)
{
	/* Locks on the files themselves would let the workload hold a job up. */
	static int locks = -1;
	if (locks < 0)
		locks = memfd_create("locks", MFD_CLOEXEC);
	auto_fd int ours = -1;
	auto_fd int theirs = -1;
	if (locks < 0 || fd_socket_pair(&ours, &theirs) < 0)
		return fail_errno(err, "cannot start the operation");
	int fds[] = {-1, -1, -1, [JOB_FD] = theirs, [LOCKS_FD] = locks};
	pid_t pid = fd_set_nonblocking(ours) < 0 ? -1 : child_fork(&pump->job, fds, COUNT(fds));
	if (pid == 0)
		job_main(JOB_FD, LOCKS_FD, pump->kind, pump->call->args);
	if (pid < 0)
		return fail_errno(err, "cannot start the operation");
	pump->job.changes_files = pump->kind->changes_files;
	pump->socket.fd = fd_take(&ours);
	return 0;
}

/* A spare may have been killed just before it got the call, which is no reason for that to fail. */
static int replace_job(struct pump *pump, struct error *err)
{
	if (!pump->spare_is_silent)
		return fail(err, E_UNAVAILABLE,
			    "the operation was killed inside the sandbox: try again");
	pump->spare_is_silent = false;
	watch_close(&pump->socket);
	child_dismiss(&pump->job, SIGKILL);
	buf_free(&pump->to_job);
	return fork_job(pump, err);
}

static void socket_ready(struct watch *watch)
{
	struct pump *pump = container_of(watch, struct pump, socket);
	if (watch->events & EPOLLIN) {
		ssize_t got = read(watch->fd, buf_reserve(&pump->from_job, READ_SIZE), READ_SIZE);
		struct error err;
		if (got > 0) {
			pump->from_job.length += (size_t)got;
			pump->spare_is_silent = false;
		} else if ((got == 0 || errno != EAGAIN) && replace_job(pump, &err) < 0) {
			call_fail(pump->call, &err);
			return;
		}
	}
	pump_progress(pump->call);
}

static void pump_release(struct call *call)
{
	struct pump *pump = call->state;
	watch_close(&pump->socket);
	child_dismiss(&pump->job, SIGTERM);
	buf_free(&pump->to_job);
	buf_free(&pump->from_job);
	free(pump);
}

static bool give_to_spare(struct pump *pump)
{
	if (pump->kind != spare_kind || pump->call->args == NULL)
		return false;
	auto_buf struct buf args = {0};
	json_append(&args, pump->call->args);
	if (args.length > LINK_DATA_MAX)
		return false;
	pump->socket.fd = spare_take(&spare, &pump->job);
	pump->spare_is_silent = pump->socket.fd >= 0;
	if (pump->spare_is_silent)
		link_append(&pump->to_job, LINK_CALL, 0, args.data, args.length);
	return pump->spare_is_silent;
}

int job_start(struct call *call, const struct job_kind *kind, struct error *err)
{
	static const struct call_handler handler = {.progress = pump_progress,
						    .release = pump_release};
	struct pump *pump = mem_alloc(sizeof *pump);
	*pump = (struct pump){.call = call,
			      .kind = kind,
			      .socket = {.fd = -1, .ready = socket_ready},
			      .fed_all = kind->stays};
	if (!give_to_spare(pump) && fork_job(pump, err) < 0) {
		free(pump);
		return -1;
	}
	call_continue(call, &handler, pump);
	return 0;
}
