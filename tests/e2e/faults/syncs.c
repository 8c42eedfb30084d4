/* P8: what waits for a sync, that a sync comes, and what follows if it fails. */
#include "tests/e2e/core/pretender.h"
#include "tests/e2e/faults/disk.h"

#include <unistd.h>

#define OUTPUT PROCESS("p") "/output"

/* Up to a synced and acknowledged start of "p", with all later syncs held. */
static struct pretender start_with_gate(const char *sync)
{
	disk_simulate();
	server_start("--sync", sync);
	struct pretender guest = pretend_to_run();
	api_finish(guest.start);
	link_peer_receive(guest.link, LINK_ACK);
	disk_set(DISK_SYNCS_ALLOWED);
	return guest;
}

static size_t syncs_asked(void)
{
	return file_content(DISK_SYNCS_ASKED)->length;
}

static void allow_all_syncs(void)
{
	disk_unset(DISK_SYNCS_ALLOWED);
}

static struct link_frame next_frame(struct raw *link)
{
	require(raw_fill(link, LINK_HEADER_SIZE));
	return link_peer_receive(link, link->input.data[sizeof(uint32_t)]);
}

/* Has the server send a call, which comes after all that it was going to send by now. Gives the
 * last frame of `type` that came first, or an empty one. */
static struct link_frame sent_by_now(struct pretender *guest, enum link_type type)
{
	struct api_call *marker = api_begin("GET", BOX "/files?path=marker");
	struct link_frame found = {0};
	struct link_frame frame;
	while ((frame = next_frame(guest->link)).type != LINK_CALL)
		found = frame.type == type ? frame : found;
	send_text(guest, LINK_RESULT, frame.channel, "{\"error\": {\"code\": \"not_found\"}}");
	assert_status(api_finish(marker), 404);
	return found;
}

static uint64_t next_acknowledged(struct pretender *guest)
{
	return load_u64(link_peer_receive(guest->link, LINK_ACK).payload);
}

E2E(syncs, the_guest_keeps_an_event_until_a_sync_that_began_after_its_commit)
{
	struct pretender guest = start_with_gate("normal");
	send_event(&guest, 2, EVENT_STDOUT, "first ");
	box_wait_output("p", "first");
	wait_until(syncs_asked() == 1);
	send_event(&guest, 3, EVENT_STDOUT, "second");
	box_wait_output("p", "second");
	assert_number(sent_by_now(&guest, LINK_ACK).type, 0);

	file_create(DISK_SYNCS_ALLOWED, "x", 1);
	assert_number(next_acknowledged(&guest), 2);
	wait_until(syncs_asked() == 2);
	assert_number(sent_by_now(&guest, LINK_ACK).type, 0);
	allow_all_syncs();
	assert_number(next_acknowledged(&guest), 3);
}

E2E(syncs, a_steady_trickle_of_commits_does_not_put_off_the_sync)
{
	struct pretender guest = start_with_gate("normal");
	/* A second's worth at the least, and more on a slow machine. */
	for (int64_t bytes = 1; bytes <= 50 && syncs_asked() == 0; bytes++) {
		send_event(&guest, 1 + (uint64_t)bytes, EVENT_STDOUT, "x");
		wait_until(int_of(api_get(PROCESS("p")), "output_bytes") == bytes);
		usleep(20000);
	}
	assert_number(syncs_asked(), 1);
	allow_all_syncs();
}

E2E(syncs, with_full_sync_nothing_is_shown_before_it)
{
	struct pretender guest = start_with_gate("full");
	send_event(&guest, 2, EVENT_STDOUT, "output");
	wait_until(syncs_asked() > 0);
	assert_number(sent_by_now(&guest, LINK_ACK).type, 0);
	assert_text(api_get(OUTPUT)->text, "");
	assert_number(int_of(api_get(BOX "/processes"), "items.0.output_bytes"), 0);
	allow_all_syncs();
	assert_number(next_acknowledged(&guest), 2);
	assert_text(api_get(OUTPUT)->text, "output");
}

E2E(syncs, with_full_sync_nothing_is_started_before_it)
{
	struct pretender guest = start_with_gate("full");
	struct api_call *start = api_begin(
		"POST", BOX "/processes", .json = pack("{s:s, s:s}", "id", "q", "command", "true"));
	wait_until(api_get(BOX)->status == 200 && syncs_asked() > 0);
	assert_number(sent_by_now(&guest, LINK_START).type, 0);
	assert_status(api_get(PROCESS("q")), 404);
	allow_all_syncs();
	link_peer_receive(guest.link, LINK_START);
	assert_status(api_finish(start), 201);
}

static void assert_link_ends_without(struct pretender *guest, enum link_type type)
{
	while (raw_fill(guest->link, LINK_HEADER_SIZE))
		require(next_frame(guest->link).type != type);
	server_wait_failure();
}

E2E(syncs, nothing_is_acknowledged_after_one_has_failed)
{
	struct pretender guest = start_with_gate("normal");
	send_event(&guest, 2, EVENT_STDOUT, "first ");
	wait_until(syncs_asked() > 0);
	send_event(&guest, 3, EVENT_STDOUT, "second");
	box_wait_output("p", "second");
	disk_set(DISK_FAIL_WAL_SYNC);
	allow_all_syncs();
	assert_link_ends_without(&guest, LINK_ACK);
}

E2E(syncs, with_full_sync_nothing_is_started_or_shown_after_one_has_failed)
{
	struct pretender guest = start_with_gate("full");
	struct raw *follower = raw_connect();
	raw_send_head(follower, "GET", OUTPUT "?follow=close", "");
	raw_read_through(follower, "\r\n\r\n");
	struct api_call *start = api_begin(
		"POST", BOX "/processes", .json = pack("{s:s, s:s}", "id", "q", "command", "true"));
	wait_until(syncs_asked() > 0);
	send_event(&guest, 2, EVENT_STDOUT, "unsynced");
	disk_set(DISK_FAIL_WAL_SYNC);
	allow_all_syncs();
	assert_error(api_finish(start), 503, "unavailable", "failed to sync");
	assert_link_ends_without(&guest, LINK_START);
	require(strstr(raw_read_to_end(follower), "unsynced") == NULL);
}
