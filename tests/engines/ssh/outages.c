#include "tests/engines/ssh/host.h"
#include "tests/support/cli.h"

#include <unistd.h>

static struct sshd *start_behind_proxy(const char *setting)
{
	struct sshd *sshd = sshd_start(setting);
	host_use(host_options(sshd, proxy_start(sshd->port)));
	box_create();
	return sshd;
}

/* It writes numbered lines without a pause, until the file "enough" exists. */
static void start_stream(void)
{
	box_start("stream",
		  "echo ran >>runs; i=0; until [ -e enough ]; do "
		  "seq $((i + 1)) $((i += 5000)); sleep 0.02; done; echo $i >last; exit 3");
}

static void await_more_output(void)
{
	int64_t bytes = int_of(api_get(PROCESS("stream")), "output_bytes");
	wait_until(int_of(api_get(PROCESS("stream")), "output_bytes") > bytes + 100000);
}

static void assert_stream_is_whole(void)
{
	assert_text(box_output("touch enough; cat runs"), "ran\n");
	assert_number(int_of(box_wait("stream"), "exit_code"), 3);
	const struct buf *expected =
		program_run("seq", box_output("printf %d $(<last)"))->out_bytes;
	assert_bytes(&api_get(PROCESS("stream") "/output")->body, expected->data, expected->length);
}

E2E(ssh, loses_nothing_when_the_connection_is_cut)
{
	start_behind_proxy("");
	start_stream();
	for (int i = 0; i < 3; i++) {
		await_more_output();
		int before = proxy_connections();
		proxy_cut();
		wait_until(proxy_connections() > before);
	}
	assert_stream_is_whole();
}

static void check_silence(bool to_host, bool from_host)
{
	start_behind_proxy("");
	start_stream();
	await_more_output();
	int before = proxy_connections();
	proxy_mute(to_host, from_host);
	wait_until(proxy_connections() > before);
	assert_contains(server_log(), "went silent");
	await_more_output();
	assert_stream_is_whole();
}

E2E(ssh, replaces_a_connection_that_goes_silent)
{
	check_silence(true, true);
}

E2E(ssh, replaces_a_connection_that_only_receives)
{
	check_silence(true, false);
}

E2E(ssh, keeps_its_connection_through_idleness_and_new_keys)
{
	/* libssh2 1.10 leaks its copy of the host's key at each exchange after the first. */
	start_behind_proxy(SANITIZED ? "" : "RekeyLimit 1M");
	int before = proxy_connections();
	const uint8_t *bytes = random_bytes(1, 6 * MIB);
	assert_status(api("PUT", BOX "/files?path=a", .body = bytes, .body_length = 6 * MIB), 200);
	assert_bytes(&api_get(BOX "/files?path=a")->body, bytes, 6 * MIB);
	/* Longer than it bears a silence. */
	box_output("sleep 6.5");
	assert_number(proxy_connections(), before);
}

E2E(ssh, works_on_while_the_host_cannot_be_reached)
{
	struct sshd *sshd = start_behind_proxy("");
	box_start("job", "echo begun; " GATE("go") "; seq 300000; touch done; exit 4");
	box_wait_output("job", "begun");
	proxy_set_mode(PROXY_REFUSE);
	int before = proxy_connections();
	proxy_cut();
	wait_until(proxy_connections() > before);
	file_create(host_box_path(sshd, "workspace/go"), "", 0);
	wait_until(access(host_box_path(sshd, "workspace/done"), F_OK) == 0);

	/* The server leaves in the middle of a handshake, rather than when that times out. */
	proxy_set_mode(PROXY_IGNORE);
	before = proxy_connections();
	wait_until(proxy_connections() > before);
	server_stop();
	assert_contains(server_log(), "\"stopped\"");
	require(strstr(server_log(), "does not answer") == NULL);
	size_t logged = strlen(server_log());

	proxy_set_mode(PROXY_GARBLE);
	server_start_again();
	wait_until(strstr(server_log() + logged, "link_unavailable") != NULL);
	assert_text(text_of(api_get(BOX), "state"), "running");
	assert_text(text_of(api_get(PROCESS("job")), "state"), "running");
	proxy_set_mode(PROXY_PASS);
	assert_number(int_of(box_wait("job"), "exit_code"), 4);
	const struct buf *expected = program_run("sh", "-c", "echo begun; seq 300000")->out_bytes;
	assert_bytes(&api_get(PROCESS("job") "/output")->body, expected->data, expected->length);
}

E2E(ssh, can_be_told_to_forget_a_host_that_is_gone)
{
	struct sshd *sshd = sshd_start();
	json_t *options = host_options(sshd, sshd->port);
	host_use(options);
	box_create();
	const char *workspace = host_box_path(sshd, "workspace");
	require(unlink(json_get_text(options, "known_hosts_file", NULL)) == 0);
	assert_error(api_delete(BOX), 503, "unavailable", "is unknown");
	assert_text(text_of(api_get(BOX), "state"), "deleting");
	require(unlink(box_path("provided")) == 0);
	wait_until(api_get(BOX)->status == 404);
	require(access(workspace, F_OK) == 0);
}
