#include "base/clock.h"
#include "base/log.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/connection.h"
#include "sessions/process.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

#define HANDSHAKE_MS 30000
#define LASTING_MS 5000
/* A link's window grows while it floods, and shrinks while the store is behind, so that many floods
 * together cost little more memory than one. */
#define WINDOW_MIN (256 * KIB)
#define WINDOW_MAX (4 * MIB)
#define STORE_BACKLOG_HIGH (8 * MIB)
/* Beyond the bodies of open calls, which their credit bounds. */
#define UNREAD_MAX (32 * MIB)

void link_release(struct link *link)
{
	if (--link->references > 0)
		return;
	json_decref(link->strangers);
	sandbox_release(link->sandbox);
	free(link);
}

bool link_is_ready(const struct link *link)
{
	return link != NULL && link->phase == LINK_OPEN;
}

bool link_has_lasted(const struct link *link)
{
	return link->phase == LINK_OPEN && clock_steady_ms() - link->opened_at >= LASTING_MS;
}

/* Sending */

static void send_number(struct link *link, enum link_type type, uint32_t channel, uint64_t number)
{
	link_append_header(stream_output(link->stream), type, channel, sizeof number);
	buf_append_u64(stream_output(link->stream), number);
}

uint32_t link_new_channel(struct link *link)
{
	do
		link->last_channel++;
	while (link->last_channel == 0 ||
	       map_get(&link->processes, NUMBER_KEY(link->last_channel)) != NULL ||
	       map_get(&link->calls, NUMBER_KEY(link->last_channel)) != NULL);
	return link->last_channel;
}

void link_bind_process(struct link *link, struct process *process, uint32_t channel)
{
	process->channel = channel;
	map_put(&link->processes, NUMBER_KEY(channel), process_retain(process));
	process_acknowledge(process);
}

static void unbind_process(struct link *link, struct process *process)
{
	map_remove(&link->processes, NUMBER_KEY(process->channel));
	process->channel = 0;
	process_release(process);
}

void link_start_process(struct link *link, struct process *process, const json_t *definition)
{
	link_bind_process(link, process, link_new_channel(link));
	auto_json json_t *message = process_start_message(process, definition);
	link_append_json(stream_output(link->stream), LINK_START, process->channel, message);
}

void link_open_window(struct link *link, size_t stored)
{
	if (link->phase != LINK_OPEN)
		return;
	if (store_backlog() > STORE_BACKLOG_HIGH)
		link->window = MAX(link->window / 2, WINDOW_MIN);
	else if (stored >= LINK_DATA_MAX)
		link->window = MIN(link->window * 2, WINDOW_MAX);
	uint64_t limit =
		link->received + link->window - MIN(link->window, link->sandbox->uncommitted_bytes);
	if (limit < link->granted + link->window / 8 || limit == link->received)
		return;
	link->granted = limit;
	send_number(link, LINK_WINDOW, 0, limit);
}

void link_acknowledge(struct link *link, struct process *process, uint64_t sequence)
{
	send_number(link, LINK_ACK, process->channel, sequence);
	if (!process->row.status.active && sequence == process->row.status.sequence)
		unbind_process(link, process);
}

void link_forget_key(struct link *link, const char *key)
{
	if (link->phase == LINK_OPEN)
		link_append(stream_output(link->stream), LINK_FORGET, 0, key, strlen(key));
}

void link_stop_workload(struct link *link)
{
	link_append(stream_output(link->stream), LINK_STOP, 0, NULL, 0);
}

int link_check_room(const struct link *link, struct error *err)
{
	size_t unread = stream_backlog(link->stream);
	if (unread <= UNREAD_MAX + link->calls.count * LINK_CALL_CREDIT)
		return 0;
	return fail(err, E_UNAVAILABLE,
		    "sandbox \"%s\" has not yet taken %zu MiB of earlier requests; try again",
		    link->sandbox->row.id, unread / MIB);
}

/* Receiving */

json_t *link_parse_object(const struct link_frame *frame, struct error *err)
{
	json_t *value = json_parse(frame->payload, frame->length, JSON_DEPTH_DEFAULT, err);
	if (value == NULL || json_is_object(value))
		return value;
	json_decref(value);
	fail(err, E_INVALID, "a frame of type %d is not a JSON object", frame->type);
	return NULL;
}

static int receive_event(struct link *link, const struct link_frame *frame, struct error *err)
{
	link->received += LINK_HEADER_SIZE + frame->length;
	if (link->received > link->granted + LINK_WINDOW_SLACK)
		return fail(err, E_INVALID, "it sent events past its window");
	struct link_event event;
	if (link_parse_event(frame, &event, err) < 0)
		return -1;
	/* Repeats may still be on their way for a process that we have let go of. */
	struct process *process = map_get(&link->processes, NUMBER_KEY(frame->channel));
	return process == NULL ? 0 : process_receive(process, &event, err);
}

static int receive_frame(struct link *link, const struct link_frame *frame, struct error *err)
{
	if (link->phase != LINK_OPEN)
		return handshake_receive(link, frame, err);
	if (frame->type == LINK_EVENT)
		return receive_event(link, frame, err);
	return channels_receive(link, frame, err);
}

static void on_readable(void *context, struct buf *input)
{
	struct link *link = context;
	struct link_frame frame;
	struct error err;
	int status;
	while ((status = link_parse(input->data, input->length, LINK_GUEST_PAYLOAD_MAX, &frame,
				    &err)) > 0 &&
	       (status = receive_frame(link, &frame, &err)) == 0)
		buf_consume(input, LINK_HEADER_SIZE + frame.length);
	if (status < 0) {
		sandbox_link_lost(link->sandbox, &err);
		return;
	}
	/* Repeated events use up the window and never reach a commit. */
	link_open_window(link, 0);
}

static void on_ended(void *context, int error)
{
	struct link *link = context;
	log_debug("link_ended", "sandbox", link->sandbox->row.id);
	sandbox_link_lost(link->sandbox, NULL);
}

static void on_handshake_deadline(void *context)
{
	struct link *link = context;
	struct error err;
	fail(&err, E_TIMEOUT, "it did not finish the handshake in %d s", HANDSHAKE_MS / 1000);
	/* A guest that has run before may only be paused, and its processes are worth waiting for.
	 */
	sandbox_link_lost(link->sandbox,
			  link->sandbox->row.state == SANDBOX_STARTING ? &err : NULL);
}

struct link *link_open(struct sandbox *sandbox, int fd)
{
	static const struct stream_events events = {.readable = on_readable, .ended = on_ended};
	struct link *link = mem_alloc(sizeof *link);
	*link = (struct link){
		.sandbox = sandbox_retain(sandbox),
		.stream = stream_open(fd, &events, link),
		.references = 1,
		.opened_at = clock_steady_ms(),
		.handshake_deadline = timer_new(on_handshake_deadline, link),
		.strangers = json_array(),
		.window = WINDOW_MIN,
	};
	timer_start(link->handshake_deadline, HANDSHAKE_MS);
	auto_json json_t *hello = json_pack("{s:i}", "version", LINK_VERSION);
	link_append_json(stream_output(link->stream), LINK_HELLO, 0, hello);
	return link;
}

void link_close(struct link *link)
{
	link->phase = LINK_CLOSED;
	stream_close(link->stream);
	timer_free(link->handshake_deadline);
	channels_break(link);
	for (struct process *process; (process = map_any(&link->processes)) != NULL;)
		unbind_process(link, process);
	link_release(link);
}
