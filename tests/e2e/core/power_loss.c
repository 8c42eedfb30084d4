/* P8: what waits for a sync, and that a sync comes. sync_gate.c lets these tests hold one up. */
#include "tests/e2e/core/pretender.h"

#include <unistd.h>

#define OUTPUT PROCESS("p") "/output"

/* Up to a synced and acknowledged start of "p", with all later syncs held. */
static struct pretender start_with_gate(const char *sync)
{
	server_start("--sync", sync);
	setenv("SYNC_GATE", text("%s/syncs", fixture.root), 1);
	setenv("LD_PRELOAD", binary_path("tests/sync-gate.so"), 1);
	const char *options = getenv("ASAN_OPTIONS");
	setenv("ASAN_OPTIONS", text("verify_asan_link_order=0:%s", options ? options : ""), 1);
	struct pretender guest = pretend_to_run();
	unsetenv("LD_PRELOAD");
	api_finish(guest.start);
	link_peer_receive(guest.link, LINK_ACK);
	file_create("syncs.allowed", "", 0);
	return guest;
}

static size_t syncs_asked(void)
{
	return file_content("syncs.asked")->length;
}

static void allow_all_syncs(void)
{
	require(unlink("syncs.allowed") == 0);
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

E2E(power_loss, the_guest_keeps_an_event_until_a_sync_that_began_after_its_commit)
{
	struct pretender guest = start_with_gate("normal");
	send_event(&guest, 2, EVENT_STDOUT, "first ");
	box_wait_output("p", "first");
	wait_until(syncs_asked() == 1);
	send_event(&guest, 3, EVENT_STDOUT, "second");
	box_wait_output("p", "second");
	assert_number(sent_by_now(&guest, LINK_ACK).type, 0);

	file_create("syncs.allowed", "x", 1);
	assert_number(next_acknowledged(&guest), 2);
	wait_until(syncs_asked() == 2);
	assert_number(sent_by_now(&guest, LINK_ACK).type, 0);
	allow_all_syncs();
	assert_number(next_acknowledged(&guest), 3);
}

E2E(power_loss, a_steady_trickle_of_commits_does_not_put_off_the_sync)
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

E2E(power_loss, with_full_sync_nothing_is_shown_before_it)
{
	struct pretender guest = start_with_gate("full");
	send_event(&guest, 2, EVENT_STDOUT, "output");
	wait_until(syncs_asked() == 1);
	assert_number(sent_by_now(&guest, LINK_ACK).type, 0);
	assert_text(api_get(OUTPUT)->text, "");
	assert_number(int_of(api_get(BOX "/processes"), "items.0.output_bytes"), 0);
	allow_all_syncs();
	assert_number(next_acknowledged(&guest), 2);
	assert_text(api_get(OUTPUT)->text, "output");
}

E2E(power_loss, with_full_sync_nothing_is_started_before_it)
{
	struct pretender guest = start_with_gate("full");
	struct api_call *start = api_begin(
		"POST", BOX "/processes", .json = pack("{s:s, s:s}", "id", "q", "command", "true"));
	wait_until(api_get(BOX)->status == 200 && syncs_asked() == 1);
	assert_number(sent_by_now(&guest, LINK_START).type, 0);
	assert_status(api_get(PROCESS("q")), 404);
	allow_all_syncs();
	link_peer_receive(guest.link, LINK_START);
	assert_status(api_finish(start), 201);
}
