#include "tests/e2e/journal/puppet.h"

#include "base/unix_socket.h"
#include "tests/e2e/journal/model.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define each_process(process, puppet)                                                              \
	for (struct puppet_process *process = (puppet)->processes;                                 \
	     process < (puppet)->processes + (puppet)->count; process++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct link_event *events_of(const struct puppet_process *process)
{
	return (struct link_event *)process->events.data;
}

static size_t event_count(const struct puppet_process *process)
{
	return process->events.length / sizeof(struct link_event);
}

static void acknowledge(struct puppet *puppet, struct puppet_process *process, size_t sequence)
{
	expect(sequence >= 1 && sequence <= event_count(process), puppet, "%zu", sequence);
	process->acknowledged = MAX(process->acknowledged, sequence);
	process->is_forgotten = events_of(process)[sequence - 1].kind == EVENT_FINISHED;
}

static void receive(struct puppet *puppet)
{
	struct link_frame frame;
	expect(link_peer_next(puppet->link, &frame), puppet, "the server left the link");
	if (frame.type == LINK_WINDOW)
		puppet->window = load_u64(frame.payload);
	if (frame.type == LINK_START) {
		struct puppet_process *newest = &puppet->processes[puppet->count - 1];
		expect(newest->channel == 0, puppet, "a second start: %s",
		       (const char *)frame.payload);
		newest->channel = frame.channel;
	}
	each_process (process, puppet)
		if (frame.type == LINK_ACK && frame.channel == process->channel &&
		    !process->is_forgotten)
			acknowledge(puppet, process, load_u64(frame.payload));
}

static void receive_what_has_come(struct puppet *puppet)
{
	while (puppet->link->input.length > 0 || wait_for_fd(puppet->link->fd, POLLIN, 0))
		receive(puppet);
}

static void send_text(struct puppet *puppet, int type, uint32_t channel, const char *payload)
{
	link_peer_send(puppet->link, (struct link_frame){type, channel, (const uint8_t *)payload,
							 strlen(payload)});
}

void puppet_reconnect(struct puppet *puppet)
{
	if (puppet->link != NULL)
		raw_close(puppet->link);
	puppet->link = link_peer_accept(dup(puppet->listener));
	puppet->window = puppet->event_bytes = 0;
	link_peer_receive(puppet->link, LINK_HELLO);
	send_text(puppet, LINK_WELCOME, 0,
		  text("{\"version\": 1, \"epoch\": \"e%d\"}", puppet->epoch));
	each_process (process, puppet) {
		process->sent = process->acknowledged;
		if (process->channel != 0 && !process->is_forgotten)
			send_text(puppet, LINK_HOLDING, process->channel,
				  text("{\"id\": \"%s\", \"note\": {}}", process->id));
	}
	send_text(puppet, LINK_READY, 0, "");
	while (puppet->window == 0)
		receive(puppet);
}

void puppet_reboot(struct puppet *puppet)
{
	puppet->epoch++;
	each_process (process, puppet)
		process->is_forgotten = true;
	puppet_reconnect(puppet);
}

void puppet_create(struct puppet *puppet, const char *id)
{
	const char *directory = state_path(text("boxes/%s", text_of(sandbox_create(id), "uid")));
	struct error err;
	*puppet = (struct puppet){.path = text("/v1/sandboxes/%s", id),
				  .listener = unix_listen(text("%s/link", directory), &err)};
	require(puppet->listener >= 0, "%s", err.message);
	pid_t real_guest = (pid_t)strtol(file_text(text("%s/pid", directory)), NULL, 10);
	require(real_guest > 1 && kill(real_guest, SIGKILL) == 0);
	puppet_reconnect(puppet);
}

void puppet_delete(struct puppet *puppet)
{
	assert_status(api_delete("%s", puppet->path), 204);
	raw_close(puppet->link);
	close(puppet->listener);
	each_process (process, puppet)
		buf_free(&process->events);
}

struct puppet_process *puppet_start(struct puppet *puppet, const char *id, bool is_in_doubt)
{
	struct puppet_process *process = &puppet->processes[puppet->count++];
	process->id = id;
	assert_status(api_post(text("%s/processes", puppet->path), "{s:s, s:s}", "id", id,
			       "command", "pretend"),
		      201);
	if (is_in_doubt)
		puppet_reconnect(puppet);
	while (process->channel == 0)
		receive(puppet);
	return process;
}

void puppet_add(struct puppet_process *process, int kind, int64_t time_ms, const void *body,
		size_t length)
{
	struct link_event event = {event_count(process) + 1, kind, time_ms,
				   memcpy(scratch_alloc(length + 1), body, length), length};
	buf_append(&process->events, &event, sizeof event);
}

size_t puppet_unsent(const struct puppet_process *process)
{
	return process->is_forgotten ? 0 : event_count(process) - process->sent;
}

void puppet_send(struct puppet *puppet, struct puppet_process *process, size_t count)
{
	for (receive_what_has_come(puppet); count > 0 && puppet_unsent(process) > 0; count--) {
		while (puppet->event_bytes >= puppet->window)
			receive(puppet);
		auto_buf struct buf frame = {0};
		link_append_event(&frame, process->channel, &events_of(process)[process->sent++]);
		puppet->event_bytes += frame.length;
		expect(raw_send(puppet->link, frame.data, frame.length), puppet, "the server left");
	}
}

void puppet_send_torn(struct puppet *puppet, struct puppet_process *process, struct random *random)
{
	if (puppet_unsent(process) == 0)
		return;
	auto_buf struct buf frame = {0};
	link_append_event(&frame, process->channel, &events_of(process)[process->sent]);
	raw_send(puppet->link, frame.data, random_below(random, frame.length));
}
