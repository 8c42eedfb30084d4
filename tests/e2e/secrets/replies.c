/* What comes back from a secret's host. */
#include "tests/e2e/secrets/host.h"

#define ECHOED "<Bearer " MASKED ">"

E2E(secret_replies, never_echo_it)
{
	begin_with_secret();
	const char *forms = box_output("curl -si $URL/echo/forms");
	assert_contains(forms, "x-echo: Bearer " MASKED "\r\n");
	assert_contains(forms,
			ECHOED "\n" MASKED "\nBearer%20" MASKED "********\nPEJlYXJlciB" MASKED);
	assert_text(box_output("curl -s $URL/echo/forms | grep -c '[*]\\{24\\}'"), "6\n");
	assert_text(box_output("curl -sS $URL/echo/bytewise"), ECHOED);
	assert_text(box_output("curl -sS --compressed $URL/echo"), ECHOED);
	assert_contains(box_output("curl -s --compressed $URL/echo/always-gzip"),
			"compressed its reply");
	const char *unframed = box_output("curl -si $URL/echo/unframed; true");
	assert_contains(unframed, "link: " ECHOED);
	assert_contains(unframed, "\r\n\r\nBearer " MASKED);
	assert_text(box_output(CLIENT "websocket"), "hi Bearer " MASKED);
}

E2E(secret_replies, give_ranges_that_cannot_be_pieced_together)
{
	begin_with_secret();
	assert_text(box_output("for at in $(seq 98 4 133); do curl -sS -r $at-$((at + 3)) "
			       "$URL/echo; done"),
		    "aa" ECHOED "z");
	const char *tail = box_output("curl -si -r -103 $URL/echo");
	assert_contains(tail, "Content-Range: bytes 130-232/233\r\n");
	assert_contains(tail, text("\r\n\r\n**>%s", text_repeat("z", 100)));
	assert_text(box_output("curl -sS -r 231- $URL/echo"), "zz");
	assert_contains(box_output("curl -si -r 233- $URL/echo"), " 416 ");
	assert_text(box_output("curl -sS -r 110-112,115-118 $URL/echo"), ECHOED);
}

E2E(secret_replies, stream_both_ways_in_bounded_memory)
{
	begin_with_secret();
	box_start("events", "curl -sSN $URL/events?gate");
	box_wait_output("events", "data: first\n\n");
	file_create("gate", "", 0);
	box_wait_output("events", "data: last\n\n");
	require(int_of(box_run("curl -s $URL/cut"), "exit_code") != 0);

	size_t before = server_peak_memory();
	box_start("slow", "curl -sS $URL/flood | { " GATE("read") "; wc -c; }");
	wait_until(strtol(file_text("flooded"), NULL, 10) > 8);
	const char *sums = box_output("head -c 32M /dev/urandom >big; md5sum <big | cut -c-32; "
				      "curl -sS -T big $URL/; echo; curl -sS -T - $URL/ <big");
	assert_text(sums, text("%.32s\n%.32s\n%.32s", sums, sums, sums));
	require(strtol(file_text("flooded"), NULL, 10) < 1023, "the host was not held back");
	box_open_gate("read");
	box_wait_output("slow", "67108864\n");
	require(SANITIZED || server_peak_memory() < before + 24 * MIB);
}
