#include "base/fd.h"
#include "base/state_dir.h"
#include "tests/support/cli.h"
#include "tests/support/proxy_port.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

/* A relay to the test's server that misbehaves. */
static struct {
	size_t cut_within;       /* bytes, on each connection; 0 for never */
	atomic_int silent_below; /* connections before this one stay open and carry nothing */
	atomic_bool drop_reply;  /* cuts the next connection that has a 201 to deliver */
} proxy;

struct flow {
	int from, to, number;
};

static void *pump(void *context)
{
	const struct flow *flow = context;
	struct random random = {(uint64_t)flow->number};
	size_t left = proxy.cut_within == 0 ? SIZE_MAX : random_below(&random, proxy.cut_within);
	char data[16384];
	for (ssize_t got;
	     (got = read(flow->from, data, left < sizeof data ? left : sizeof data)) > 0;
	     left -= (size_t)got) {
		if (memmem(data, (size_t)got, "HTTP/1.1 201", 12) != NULL &&
		    atomic_exchange(&proxy.drop_reply, false))
			break;
		if (flow->number >= proxy.silent_below &&
		    fd_write_all(flow->to, data, (size_t)got) < 0)
			break;
	}
	if (flow->number >= proxy.silent_below) {
		shutdown(flow->from, SHUT_RDWR);
		shutdown(flow->to, SHUT_RDWR);
	}
	return NULL;
}

static void serve(const struct proxied *proxied)
{
	struct flow inward = {proxied->upstream, proxied->client, proxied->number};
	pthread_t other;
	pthread_create(&other, NULL, pump, &inward);
	pump(&(struct flow){proxied->client, proxied->upstream, proxied->number});
	pthread_join(other, NULL);
}

static void start_box_behind_proxy(void)
{
	server_start();
	box_create();
	use_port(proxy_port_open(server.port, NULL, serve));
}

/* Sends seeded bytes through cat, calling `disturb` while some are on their way. */
static void echo_through(void (*disturb)(void))
{
	const size_t piece = 4 * MIB;
	const size_t pieces = 6;
	uint8_t *bytes = random_bytes(2, piece * pieces);
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "-c", "echo >> runs; cat; exit 5"),
			      .open_input = true);
	for (size_t i = 0; i < pieces; i++) {
		program_write(exec, bytes + i * piece, piece);
		disturb();
	}
	program_close_input(exec);
	assert_bytes(assert_exit(program_wait(exec), 5)->out_bytes, bytes, piece * pieces);
	assert_text(exec->err, "");
	assert_text(sandbar_ok("exec", "box", "--", "cat", "runs")->out, "\n");
}

E2E(cli_reconnect, input_and_output_are_exact_across_server_kills)
{
	server_start();
	box_create();
	use_port(server.port);
	echo_through(server_crash_and_restart);
}

static void kill_local_server(void)
{
	pid_t pid = (pid_t)strtol(file_text(state_path(STATE_LOCK)), NULL, 10);
	require(pid > 1 && kill(pid, SIGKILL) == 0);
}

E2E(cli_reconnect, restarts_a_local_server_that_was_killed)
{
	sandbar_ok("create", "box");
	echo_through(kill_local_server);
	sandbar_ok("down");
}

E2E(cli_reconnect, input_and_output_are_exact_across_cut_connections)
{
	const size_t length = 12 * MIB;
	uint8_t *bytes = random_bytes(3, length);
	proxy.cut_within = 2 * MIB;
	start_box_behind_proxy();
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "--id", "p", "--", "cat"),
			      .input = bytes, .input_length = length);
	assert_bytes(assert_exit(program_wait(exec), 0)->out_bytes, bytes, length);
	cr_assert_gt(proxy_port_connections(), 5);
	assert_bytes(sandbar_ok("logs", "box", "p")->out_bytes, bytes, length);
	assert_bytes(sandbar_ok("logs", "--stream", "stdout", "box", "p")->out_bytes, bytes,
		     length);
}

E2E(cli_reconnect, a_change_whose_reply_is_lost_is_made_once)
{
	start_box_behind_proxy();
	proxy.drop_reply = true;
	assert_text(sandbar_ok("exec", "box", "-c", "echo x >> runs; cat runs")->out, "x\n");
	cr_assert_not(proxy.drop_reply);
	proxy.drop_reply = true;
	sandbar_ok("create");
	cr_assert_not(proxy.drop_reply);
	assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), 2);
}

E2E(cli_reconnect, notices_a_connection_that_has_gone_silent)
{
	start_box_behind_proxy();
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "--", "cat"), .open_input = true);
	program_write(exec, "a", 1);
	wait_for_output(exec, "a");
	proxy.silent_below = proxy_port_connections();
	program_write(exec, "b", 1);
	program_close_input(exec);
	assert_text(assert_exit(program_wait(exec), 0)->out, "ab");
}

E2E(cli_reconnect, reconnects_while_the_process_leaves_its_input_unread)
{
	const size_t length = 4 * MIB;
	start_box_behind_proxy();
	const char *script = "echo a; " GATE("one") "; echo b; " GATE("two") "; wc -c";
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "-c", script),
			      .input = scratch_alloc(length), .input_length = length);
	wait_for_output(exec, "a\n");
	proxy.silent_below = proxy_port_connections();
	box_open_gate("one");
	wait_for_output(exec, "b\n");
	box_open_gate("two");
	assert_text(assert_exit(program_wait(exec), 0)->out, text("a\nb\n%zu\n", length));
}

E2E(cli_reconnect, a_server_that_stays_away_is_not_the_commands_status)
{
	server_start();
	box_create();
	use_port(server.port);
	struct program *exec = program_start(.argv = SANDBAR("exec", "box", "--id", "p", "-c",
							     "echo a; " GATE("go") "; echo b"),
					     .env = LIST("SANDBAR_RECONNECT=1"));
	wait_for_output(exec, "a\n");
	server_kill();
	assert_contains(assert_exit(program_wait(exec), 255)->err,
			"sandbar attach --offset 2 box p");
	server_start_again();
	box_open_gate("go");
	assert_text(sandbar_ok("attach", "--offset", "2", "box", "p")->out, "b\n");
}

E2E(cli_reconnect, does_not_mistake_a_new_sandbox_for_the_old_one)
{
	server_start();
	box_create();
	const char *script = "echo ready; sleep 600";
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "--id", "p", "-c", script));
	wait_for_output(exec, "ready");
	kill(exec->pid, SIGSTOP);
	server_crash_and_restart();
	assert_status(api_delete(BOX), 204);
	box_create();
	box_start("p", "echo another process");
	kill(exec->pid, SIGCONT);
	assert_text(assert_exit(program_wait(exec), 255)->out, "ready\n");
}
