#include "backends/docker/container.h"

#include "backends/box_files.h"
#include "backends/docker/door.h"
#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOX_ASKED "container-asked"
#define BOX_MADE "container-made"
/* An engine goes on making a container or an image after the server that asked for it has died. */
#define LATE_MS 10000
#define BRIEF_PATIENCE_MS 2000
#define LOG_FRAME_HEAD 8

enum docker_stage docker_stage(const struct box *box)
{
	auto_free char *asked = box_path_of(box, BOX_ASKED);
	auto_free char *made = box_path_of(box, BOX_MADE);
	if (access(made, F_OK) == 0)
		return DOCKER_MADE;
	return access(asked, F_OK) == 0 ? DOCKER_ASKED : DOCKER_UNASKED;
}

/* Synced, since a container that is thought never to have run is replaced. */
int docker_set_stage(const struct box *box, enum docker_stage stage, struct error *err)
{
	auto_fd int directory = open(box->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int result;
	if (stage == DOCKER_UNASKED) {
		result = box_entry_remove(box, BOX_ASKED, err) < 0
				 ? -1
				 : box_entry_remove(box, BOX_MADE, err);
	} else if (stage == DOCKER_MADE) {
		result = renameat(directory, BOX_ASKED, directory, BOX_MADE);
	} else {
		auto_fd int fd = openat(directory, BOX_ASKED,
					O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
		result = fd;
	}
	if (result < 0 || fsync(directory) < 0)
		return fail_errno(err, "cannot write in %s", box->directory);
	return 0;
}

/* Returns 1 with its description, or 0 if the engine has none that is this box's. */
static int inspect(const struct box *box, struct docker_reply *reply, struct error *err)
{
	if (docker_call(box, DOCKER("GET"), reply, err, DOCKER_PATH "/json", box->name) < 0)
		return reply->status == 404 ? 0 : -1;
	const json_t *labels = json_object_get(json_object_get(reply->json, "Config"), "Labels");
	return json_text_is(labels, DOCKER_LABEL, box->directory);
}

int docker_find(const struct box *box, struct docker_reply *reply, struct error *err)
{
	int found = inspect(box, reply, err);
	if (found != 0)
		return found < 0 ? -1 : 0;
	if (reply->status == 404)
		return fail(err, E_NOT_FOUND,
			    "the container " DOCKER_NAME " was removed from the engine, with the "
			    "sandbox's files; delete the sandbox and create it again",
			    box->name);
	return fail(err, E_FORBIDDEN,
		    "the container " DOCKER_NAME " belongs to another state directory, which its "
		    "label " DOCKER_LABEL " names; run the server on that one",
		    box->name);
}

/* Returns 1, 0 or -1. */
static int is_running(const struct box *box, struct error *err)
{
	auto_docker_reply struct docker_reply reply = {0};
	int found = inspect(box, &reply, err);
	const json_t *state = json_object_get(reply.json, "State");
	return found <= 0 ? found
			  : json_get_bool(state, "Running") || json_get_bool(state, "Paused");
}

static int exists(const struct box *box, struct error *err)
{
	auto_docker_reply struct docker_reply reply = {0};
	return inspect(box, &reply, err);
}

/* Repeats a request for as long as it is needed. Its own status says little: the container may be
 * ending or going anyway, and engines differ in what they answer then. */
static int insist(const struct box *box, box_action *needed, const char *method, const char *rest,
		  struct error *err)
{
	int64_t deadline = clock_steady_ms() + WAIT_SHORT_MS;
	struct error refusal;
	fail(&refusal, E_UNAVAILABLE, "the container engine has not ended " DOCKER_NAME, box->name);
	for (int pause_ms = 0;; pause_ms = MIN(2 * pause_ms + DOCKER_POLL_MS, 1000)) {
		int is_needed = needed(box, err);
		if (is_needed <= 0)
			return is_needed;
		if (clock_steady_ms() > deadline) {
			*err = refusal;
			return -1;
		}
		if (wait_pause(pause_ms, err) < 0)
			return -1;
		auto_docker_reply struct docker_reply reply = {0};
		docker_call(box, DOCKER(method), &reply, &refusal, DOCKER_PATH "%s", box->name,
			    rest);
	}
}

static bool guest_is_dead(const struct box *box)
{
	struct error err;
	auto_fd int link = box_connect(box, &err);
	return link < 0 && err.code == E_NOT_FOUND;
}

static bool engine_is_down(const struct box *box)
{
	auto_docker_reply struct docker_reply reply = {0};
	struct error ignored;
	docker_call(box, DOCKER("GET", .patience_ms = BRIEF_PATIENCE_MS), &reply, &ignored,
		    "/_ping");
	return reply.status == 0;
}

int docker_stop(const struct box *box, struct error *err)
{
	if (docker_stage(box) != DOCKER_MADE)
		return 0;
	/* An engine that stops may take its containers with it. The guest was their PID 1. */
	if (insist(box, is_running, "POST", "/kill", err) < 0)
		return guest_is_dead(box) && engine_is_down(box) ? wait_pause(0, err) : -1;
	if (guest_is_dead(box))
		return 0;
	return fail(err, E_UNAVAILABLE,
		    "the guest still runs, yet the engine has no container " DOCKER_NAME
		    " of this state directory; if that was moved, move it back",
		    box->name);
}

int docker_remove(const struct box *box, struct error *err)
{
	return insist(box, exists, "DELETE", "?force=1&v=1", err);
}

static bool may_yet_appear(const struct box *box, const char *mark)
{
	auto_free char *asked = box_path_of(box, mark);
	struct stat status;
	return stat(asked, &status) == 0 &&
	       llabs(clock_wall_ms() - status.st_mtim.tv_sec * 1000) < LATE_MS;
}

int docker_await_late(const struct box *box, const char *mark, box_action *is_there,
		      struct error *err)
{
	while (may_yet_appear(box, mark) && is_there(box, err) == 0)
		if (wait_pause(10 * DOCKER_POLL_MS, err) < 0)
			return -1;
	return 0;
}

int docker_destroy(const struct box *box, struct error *err)
{
	if (docker_stage(box) == DOCKER_UNASKED)
		return 0;
	return docker_await_late(box, BOX_ASKED, exists, err) < 0 ? -1 : docker_remove(box, err);
}

/* Puts in the box's log what the engine knows of the latest guest's end, if it answers soon. */
static void fetch_last_words(const struct box *box)
{
	const struct docker_request *get = DOCKER("GET", .patience_ms = BRIEF_PATIENCE_MS);
	auto_docker_reply struct docker_reply reply = {0};
	struct error ignored;
	if (docker_call(box, get, &reply, &ignored, DOCKER_PATH "/json", box->name) < 0)
		return;
	auto_json json_t *state = json_incref(json_object_get(reply.json, "State"));
	auto_buf struct buf words = {0};
	if (docker_call(box, get, &reply, &ignored, DOCKER_PATH "/logs?stderr=1&tail=3",
			box->name) == 0) {
		for (struct buf *frames = &reply.body; frames->length >= LOG_FRAME_HEAD;) {
			size_t length =
				MIN(load_u32(frames->data + 4), frames->length - LOG_FRAME_HEAD);
			buf_append(&words, frames->data + LOG_FRAME_HEAD, length);
			buf_consume(frames, LOG_FRAME_HEAD + length);
		}
	}
	if (!json_get_bool(state, "Running"))
		buf_printf(
			&words, "(exit code %" PRId64 "%s)\n", json_get_int(state, "ExitCode", 0),
			json_get_bool(state, "OOMKilled") ? ", after running out of memory" : "");
	auto_fd int log = box_open_log(box, &ignored);
	fd_write_all(log, words.data, words.length);
}

/* The socket alone says whether the guest lives, so an engine that is down changes nothing. */
int docker_connect(const struct box *box, struct error *err)
{
	int fd = box_connect(box, err);
	if (fd >= 0 || err->code != E_NOT_FOUND || docker_stage(box) != DOCKER_MADE)
		return fd;
	fetch_last_words(box);
	return box_connect(box, err);
}

static int await_guest(const struct box *box, struct error *err)
{
	int64_t deadline = clock_steady_ms() + WAIT_SHORT_MS;
	for (int pause_ms = 1;; pause_ms = MIN(2 * pause_ms, 250)) {
		int closed = docker_door_close(box, err);
		if (closed != 0)
			return closed < 0 ? -1 : 0;
		if (clock_steady_ms() > deadline)
			return error_wrap(err, "the guest is out of reach; the container engine "
					       "must run on the server's own kernel");
		if (pause_ms > DOCKER_POLL_MS && is_running(box, err) == 0)
			break;
		if (wait_pause(pause_ms, err) < 0)
			return -1;
	}
	fetch_last_words(box);
	auto_buf struct buf tail = {0};
	box_log_tail(box, &tail);
	return fail(err, E_UNAVAILABLE, "the guest ended at once: %s", buf_text(&tail));
}

int docker_start(const struct box *box, struct error *err)
{
	auto_docker_reply struct docker_reply reply = {0};
	auto_fd int log = box_open_log(box, err);
	box_report(box, "starting the container");
	if (log < 0 ||
	    docker_call(box, DOCKER("POST"), &reply, err, DOCKER_PATH "/start", box->name) < 0)
		return -1;
	return await_guest(box, err);
}
