#include "backends/kubernetes/link.h"

#include "backends/kubernetes/api.h"
#include "backends/kubernetes/channels.h"
#include "backends/kubernetes/manifests.h"
#include "backends/kubernetes/pod.h"
#include "backends/kubernetes/status.h"
#include "backends/kubernetes/watch.h"
#include "backends/queue.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"
#include "base/net/websocket_frame.h"
#include "base/pod.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The API server only copies this version's bytes, while it would translate the next one's. */
#define PROTOCOL "v4.channel.k8s.io"
#define MESSAGE_BYTES_MAX MIB
#define READ_BYTES (64 * KIB)
#define SILENT_BEATS_MAX 3

struct pump {
	struct wire *wire;
	struct listener *listener;
	char *pod_uid;
	int local;
	struct channels channels;
	int silent_beats; /* counted rather than timed, so that a pause of ours is no silence */
	int64_t beat_due_ms;
};

static void send_frame(struct pump *pump, enum websocket_opcode opcode, const uint8_t *payload,
		       size_t length)
{
	auto_buf struct buf frame = {0};
	websocket_frame_write(&frame, opcode, payload, length);
	wire_queue(pump->wire, &frame);
}

static int take_frames(struct pump *pump, struct error *err)
{
	struct buf *input = &pump->wire->input;
	struct websocket_frame frame;
	int found;
	while ((found = websocket_frame_read(input, MESSAGE_BYTES_MAX, &frame, err)) > 0) {
		if (frame.opcode == OPCODE_CLOSE)
			pump->wire->ended = true;
		else if (frame.opcode == OPCODE_PING && wire_backlog(pump->wire) < QUEUE_FULL)
			send_frame(pump, OPCODE_PONG, frame.payload, frame.length);
		else if (frame.opcode <= OPCODE_BINARY)
			channels_take(&pump->channels, &frame);
		buf_consume(input, frame.size);
	}
	if (found < 0 || !pump->wire->ended)
		return found;
	auto_json json_t *words = json_from_bytes(buf_text(&pump->channels.complaint),
						  pump->channels.complaint.length);
	return fail(err, E_UNAVAILABLE, "the exec in its pod ended%s%s",
		    pump->channels.complaint.length > 0 ? ": " : "", json_string_value(words));
}

static int check_pod(const json_t *pod, struct error *err)
{
	auto_buf struct buf why = {0};
	if (pod_stage(pod, &why) == POD_OVER)
		return fail(err, E_NOT_FOUND, "its pod has ended: %s", buf_text(&why));
	return 0;
}

static int check_beat(struct pump *pump, struct error *err)
{
	if (clock_steady_ms() < pump->beat_due_ms)
		return 0;
	pump->beat_due_ms = clock_steady_ms() + POD_BEAT_MS;
	bool was_listening = pump->channels.output.length < QUEUE_FULL;
	pump->silent_beats = pump->channels.heard || !was_listening ? 0 : pump->silent_beats + 1;
	pump->channels.heard = false;
	if (pump->channels.output.length == 0)
		buf_free(&pump->channels.output);
	if (pump->wire->input.length == 0)
		buf_free(&pump->wire->input);
	return pump->silent_beats < SILENT_BEATS_MAX
		       ? 0
		       : fail(err, E_TIMEOUT, "the connection went silent");
}

/* Returns false once the server has closed the link. */
static bool read_local(struct pump *pump)
{
	uint8_t message[1 + READ_BYTES];
	message[0] = CHANNEL_INPUT;
	ssize_t got = read(pump->local, message + 1, READ_BYTES);
	if (got > 0)
		send_frame(pump, OPCODE_BINARY, message, 1 + (size_t)got);
	return got > 0 || (got < 0 && (errno == EAGAIN || errno == EINTR));
}

static short events(size_t incoming, size_t outgoing)
{
	return (short)((incoming < QUEUE_FULL ? POLLIN : 0) | (outgoing > 0 ? POLLOUT : 0));
}

/* Returns 0 once the server has closed the link, and 1 to go on. */
static int turn(struct pump *pump, struct error *err)
{
	wire_flush(pump->wire);
	if (!queue_flush(pump->local, &pump->channels.output))
		return 0;
	size_t backlog = wire_backlog(pump->wire);
	struct pollfd watched[] = {
		{pump->local, events(backlog, pump->channels.output.length), 0},
		{pump->wire->fd, events(pump->channels.output.length, backlog), 0},
		{pump->listener->fd, POLLIN, 0},
	};
	poll(watched, COUNT(watched), (int)MAX(pump->beat_due_ms - clock_steady_ms(), 0));
	if ((watched[0].revents & ~POLLOUT) != 0 && !read_local(pump))
		return 0;
	if ((watched[1].revents & ~POLLOUT) != 0 &&
	    (wire_read(pump->wire, err) < 0 || take_frames(pump, err) < 0))
		return -1;
	auto_json json_t *news =
		watched[2].revents != 0 ? listener_take(pump->listener, pump->pod_uid) : NULL;
	if (news != NULL && check_pod(news, err) < 0)
		return -1;
	return check_beat(pump, err) < 0 ? -1 : 1;
}

static void pump_free(struct pump *pump)
{
	fd_close(&pump->local);
	wire_close(&pump->wire);
	listener_close(&pump->listener);
	channels_free(&pump->channels);
	free(pump->pod_uid);
	free(pump);
}

static void *run(void *context)
{
	struct pump *pump = context;
	struct error err;
	int result;
	while ((result = turn(pump, &err)) > 0)
		continue;
	if (result < 0)
		log_info("kubernetes_link_ended", "pod", pump->listener->pod_name, "reason",
			 err.message);
	pump_free(pump);
	return NULL;
}

static int find_guest(struct pump *pump, struct cluster *cluster, const struct box *box,
		      struct error *err)
{
	pump->listener = listener_open(cluster, box, err);
	auto_json json_t *pod = pump->listener != NULL ? pod_fetch(cluster, box, err) : NULL;
	if (pod == NULL || check_pod(pod, err) < 0)
		return -1;
	pump->pod_uid = mem_strdup(kube_text(pod, "metadata", "uid"));
	/* A pod can go back to Pending while its guest runs. */
	auto_buf struct buf why = {0};
	if (strcmp(kube_text(pod, "status", "phase"), "Pending") == 0 &&
	    pod_stage(pod, &why) != POD_RUNNING)
		return fail(err, E_NOT_FOUND, "its pod had not started");
	return 0;
}

static int run_relay(struct pump *pump, struct cluster *cluster, const struct box *box,
		     struct error *err)
{
	auto_kube_reply struct kube_reply reply = {0};
	if (kube_call(cluster, KUBE("GET", .protocol = PROTOCOL, .once = true), &reply, err,
		      "pods/" KUBE_NAME "/exec?container=" KUBE_CONTAINER
		      "&stdin=true&stdout=true&stderr=true&command=" POD_GUEST "&command=--relay",
		      box->name) < 0)
		return -1;
	pump->wire = reply.wire;
	reply.wire = NULL;
	int result = take_frames(pump, err);
	while (result == 0 && !pump->channels.reached && pump->channels.output.length == 0)
		result = wire_await(pump->wire, WAIT_SHORT_MS, err) < 0 ? -1
									: take_frames(pump, err);
	return result;
}

/* Returns the server's end. The thread then has the pump. */
static int start_pumping(struct pump *pump, struct error *err)
{
	auto_fd int link = -1;
	pthread_t thread;
	if (fd_socket_pair(&link, &pump->local) < 0 || fd_set_nonblocking(link) < 0 ||
	    fd_set_nonblocking(pump->local) < 0 || pthread_create(&thread, NULL, run, pump) != 0)
		return fail(err, E_UNAVAILABLE, "the server is out of descriptors or threads");
	pthread_detach(thread);
	return fd_take(&link);
}

int pod_connect(const struct box *box, struct error *err)
{
	if (!cluster_is_pinned(box))
		return fail(err, E_NOT_FOUND, "the sandbox has not been created");
	struct cluster *cluster = cluster_of(box, err);
	struct pump *pump = mem_alloc(sizeof *pump);
	pump->local = -1;
	int link = -1;
	if (cluster == NULL || find_guest(pump, cluster, box, err) < 0 ||
	    run_relay(pump, cluster, box, err) < 0 || (link = start_pumping(pump, err)) < 0)
		pump_free(pump);
	return link;
}
