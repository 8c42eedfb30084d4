/* Today's server takes over from one that was killed, whose guest has lived on. */
#include "base/unix_socket.h"
#include "tests/e2e/audit/trail.h"
#include "tests/e2e/upgrade/release.h"
#include "tests/e2e/upgrade/tape.h"

#include <unistd.h>

static void speak_with_its_guest(const char *folder)
{
	struct error err;
	int listener = unix_listen(
		state_path(text("boxes/%s/link", file_text(text("%s/live-uid", folder)))), &err);
	require(listener >= 0, "%s", err.message);
	release_start();
	tape_play(text("%s/link.jsonl.gz", folder), listener);
	close(listener);
	assert_intact();
}

E2E(upgrade, speaks_with_the_guest_of_each_release)
{
	each_release(speak_with_its_guest);
}
