#include "tests/torture/arena.h"

#include "base/fd.h"
#include "base/unix_socket.h"
#include "tests/support/e2e.h"
#include "tests/support/janitor.h"
#include "tests/torture/relay.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define LINK_ODDS 100
#define LINK_CUTS 3

char lower[LETTERS], upper[LETTERS];
struct arena arenas[ARENAS];
atomic_uint server_endings;

static void upload(const struct arena *arena, const char *name, const char *letters)
{
	assert_status(api("PUT", text("%s/files?path=%s", arena->path, name), .body = letters,
			  .body_length = LETTERS),
		      200);
}

void arenas_create(struct random *random)
{
	random_fill(random, lower, LETTERS);
	for (size_t i = 0; i < LETTERS; i++) {
		int letter = (uint8_t)lower[i] % 26;
		lower[i] = (char)('a' + letter);
		upper[i] = (char)('A' + letter);
	}
	for (size_t i = 0; i < ARENAS; i++) {
		struct arena *arena = &arenas[i];
		const char *uid = text_of(sandbox_create(text("arena%zu", i)), "uid");
		arena->path = text("/v1/sandboxes/arena%zu", i);
		arena->directory = state_path(text("boxes/%s", uid));
		arena->is_spared = i == 0;
		upload(arena, "lower", lower);
		upload(arena, "upper", upper);
	}
}

/* Links */

static ino_t inode_of(const char *path)
{
	struct stat status;
	return lstat(path, &status) == 0 ? status.st_ino : 0;
}

static void tap_link(struct arena *arena, struct random *random)
{
	const char *path = path_of("%s/link", arena->directory);
	if (inode_of(path) == 0 || inode_of(path) == arena->relay_socket)
		return;
	struct relay *relay = scratch_alloc(sizeof *relay);
	*relay = (struct relay){.path = text("%s.guest", path),
				.odds = LINK_ODDS,
				.cut = LINK_CUT,
				.stall = LINK_STALLED,
				.cuts_left = &arena->link_cuts_left,
				.seed = random_next(random)};
	struct error err;
	verify(rename(path, relay->path) == 0, "cannot move %s: %m", path);
	verify((relay->listener = unix_listen(path, &err)) >= 0, "%s", err.message);
	/* The second name keeps a later socket from getting the same inode. */
	const char *kept = path_of("%s.relay", path);
	unlink(kept);
	verify(link(path, kept) == 0, "cannot link %s: %m", path);
	arena->relay_socket = inode_of(path);
	relay_start(relay);
}

void arenas_tap_links(struct random *random)
{
	for (size_t i = 0; i < ARENAS; i++)
		tap_link(&arenas[i], random);
}

void arenas_allow_link_cuts(void)
{
	for (size_t i = 0; i < ARENAS; i++)
		arenas[i].link_cuts_left = LINK_CUTS;
}

/* Strikes */

pid_t arena_guest(const struct arena *arena)
{
	auto_buf struct buf record = {0};
	file_read_all(path_of("%s/pid", arena->directory), &record, KIB);
	return (pid_t)strtol(buf_text(&record), NULL, 10);
}

static void clear_if_found(pid_t pid, void *sought)
{
	if (pid == *(pid_t *)sought)
		*(pid_t *)sought = -1;
}

static void kill_guest(const struct arena *arena)
{
	pid_t guest = arena_guest(arena);
	auto_fd int handle = (int)syscall(SYS_pidfd_open, guest, 0);
	visit_processes_of(arena->directory, clear_if_found, &guest);
	verify(handle >= 0 && guest == -1, "the guest of %s ended by itself", arena->path);
	syscall(SYS_pidfd_send_signal, handle, SIGKILL, NULL, 0);
	verify(wait_for_fd(handle, POLLIN, STUCK_MS), "the guest of %s lives on", arena->path);
	tally(GUEST_KILLED);
}

/* With a key, so that a first attempt which the network held up does nothing later. */
static void suspend(const struct arena *arena, struct client *client, const char *mode)
{
	auto_json json_t *body = json_pack("{s:s}", "mode", mode);
	succeeded(client_call(
		client, "POST", path_of("%s/suspend", arena->path), body,
		.key = path_of("%llx", (unsigned long long)random_next(&client->random))));
}

static void wake(const struct arena *arena, struct client *client)
{
	random_pause(&client->random, 50);
	succeeded(client_call(client, "GET", path_of("%s/files/stat?path=lower", arena->path)));
}

void arena_strike(struct arena *arena, struct client *client)
{
	if (arena->is_spared || one_in(&client->random, 3)) {
		suspend(arena, client, "freeze");
		tally(FROZEN);
		wake(arena, client);
		return;
	}
	enum ending how = one_in(&client->random, 2) ? BY_KILL : BY_SUSPEND;
	bool is_frozen_first = one_in(&client->random, 4);
	if (is_frozen_first)
		suspend(arena, client, "freeze");
	arena->endings[how]++;
	if (how == BY_KILL) {
		kill_guest(arena);
	} else {
		suspend(arena, client, "disk");
		tally(SUSPENDED_TO_DISK);
	}
	wake(arena, client);
	arena->endings[how]++;
}

/* Marks */

struct mark mark_now(const struct arena *arena)
{
	return (struct mark){
		arena, {arena->endings[BY_KILL], arena->endings[BY_SUSPEND]}, server_endings};
}

static bool has_ending_between(unsigned then, unsigned now)
{
	return then % 2 == 1 || now != then;
}

bool ended_since(const struct mark *mark, enum ending how)
{
	return has_ending_between(mark->endings[how], mark->arena->endings[how]);
}

bool disturbed_since(const struct mark *mark)
{
	return ended_since(mark, BY_KILL) || ended_since(mark, BY_SUSPEND);
}

bool server_ended_since(const struct mark *mark)
{
	return has_ending_between(mark->server_endings, server_endings);
}
