/* A terminal over a WebSocket, beside ttyd. One client speaks to both. */
#include "base/fd.h"
#include "base/spawn.h"
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"
#include "tests/bench/source.h"
#include "tests/bench/wire.h"
#include "tests/support/paths.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define ROUND_BYTES (128 * MIB)
#define TTYD "build/ttyd/bin/ttyd"
#define TTYD_LISTENS "Listening on port: "
#define TTYD_HELLO "{\"columns\": 80, \"rows\": 24}"
/* A typist's keys find every process asleep. */
#define KEY_PAUSE_US 2000

struct terminal {
	struct wire wire;
	/* What comes before the bytes of a message. Only its first byte is ever not 0. */
	size_t header_size;
	uint8_t input_channel;
	uint8_t output_channel;
};

static struct terminal ours = {.header_size = 9, .input_channel = 0, .output_channel = 1};
static struct terminal theirs = {.header_size = 1, .input_channel = '0', .output_channel = '0'};

static void press(struct terminal *terminal, char key)
{
	uint8_t message[16] = {terminal->input_channel};
	message[terminal->header_size] = (uint8_t)key;
	wire_send(&terminal->wire, message, terminal->header_size + 1);
}

/* Takes exactly so much output, and insists on its last byte. */
static void await_output(struct terminal *terminal, size_t bytes, uint8_t last)
{
	while (bytes > 0) {
		struct websocket_frame message = wire_receive(&terminal->wire);
		if (message.opcode != OPCODE_BINARY || message.length <= terminal->header_size ||
		    message.payload[0] != terminal->output_channel)
			continue;
		size_t length = message.length - terminal->header_size;
		if (length > bytes ||
		    (length == bytes && message.payload[message.length - 1] != last))
			die("a terminal's output is not what was written");
		bytes -= length;
	}
}

static void open_ours(const char *script)
{
	auto_json json_t *request = json_pack("{s:[s,s,s], s:{s:i, s:i}}", "argv", "sh", "-c",
					      script, "tty", "rows", 24, "cols", 80);
	auto_free char *body = json_dumps(request, 0);
	auto_free char *path =
		mem_printf(BOX "/processes/%s/attach",
			   json_get_text(rig_call("POST", BOX "/processes", body), "id", ""));
	ours.wire = wire_open_websocket(rig.port, path, "");
}

static int await_port(pid_t ttyd, const char *log_path)
{
	for (;; usleep(1000)) {
		auto_buf struct buf said = {0};
		file_read_all(log_path, &said, MIB);
		const char *found = strstr(buf_text(&said), TTYD_LISTENS);
		if (found != NULL && strchr(found, '\n') != NULL)
			return (int)strtol(found + strlen(TTYD_LISTENS), NULL, 10);
		if (waitpid(ttyd, NULL, WNOHANG) != 0)
			die("ttyd did not start: %s", buf_text(&said));
	}
}

static pid_t open_theirs(const char *program, const char *script)
{
	auto_free char *log_path = mem_printf("%s/ttyd.log", rig.directory);
	auto_fd int log = open(log_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	const char *const argv[] = {program, "--interface", "127.0.0.1",  "--port",
				    "0",     "--once",      "--writable", "sh",
				    "-c",    script,        NULL};
	struct error err;
	pid_t ttyd = spawn(&(struct spawn){.argv = argv,
					   .cwd = rig.workspace,
					   .fds = (int[]){-1, log, log},
					   .fd_count = 3},
			   &err);
	if (ttyd < 0)
		die("%s", err.message);
	theirs.wire = wire_open_websocket(await_port(ttyd, log_path), "/ws",
					  "Sec-WebSocket-Protocol: tty\r\n");
	wire_send(&theirs.wire, TTYD_HELLO, strlen(TTYD_HELLO));
	return ttyd;
}

/* Both terminals run the script, which prints "." once it is ready. */
static void compare_terminals(const char *script, const struct comparison *comparison)
{
	auto_free char *program = path_of_source(TTYD);
	if (access(program, X_OK) < 0) {
		printf("  skipped, since there is no " TTYD "\n");
		return;
	}
	open_ours(script);
	pid_t ttyd = open_theirs(program, script);
	await_output(&ours, 1, '.');
	await_output(&theirs, 1, '.');
	compare(comparison);
	wire_close(&ours.wire);
	wire_close(&theirs.wire);
	kill(ttyd, SIGKILL);
	waitpid(ttyd, NULL, 0);
}

/* Throughput */

static size_t shown_bytes;

static double show_output(struct terminal *terminal)
{
	settle_disk();
	double start = now();
	press(terminal, '\r');
	await_output(terminal, shown_bytes + 1, '.');
	return now() - start;
}

static double show_ours(void)
{
	return show_output(&ours);
}

static double show_theirs(void)
{
	return show_output(&theirs);
}

void measure_terminal(void)
{
	source_prepare_log();
	/* The terminal puts a carriage return before each newline. */
	size_t newlines = 0;
	for (size_t i = 0; i < SOURCE_BYTES; i++)
		newlines += source[i] == '\n';
	size_t bytes = source_scaled(ROUND_BYTES);
	shown_bytes = bytes + bytes / SOURCE_BYTES * newlines;
	auto_free char *command = source_command(bytes);
	auto_free char *script =
		mem_printf("stty -echo; while printf .; read line; do %s; done", command);
	compare_terminals(script, &(struct comparison){.sandbar = show_ours,
						       .baseline = show_theirs,
						       .baseline_name = "ttyd",
						       .rounds = 7,
						       .bytes = shown_bytes,
						       .goal = 1});
}

/* Echo */

static double echo(struct terminal *terminal)
{
	usleep(KEY_PAUSE_US);
	double start = now();
	press(terminal, 'k');
	await_output(terminal, 1, 'k');
	return now() - start;
}

static double echo_ours(void)
{
	return echo(&ours);
}

static double echo_theirs(void)
{
	return echo(&theirs);
}

void measure_echo(void)
{
	compare_terminals("stty raw -echo; printf .; exec cat",
			  &(struct comparison){.sandbar = echo_ours,
					       .baseline = echo_theirs,
					       .baseline_name = "ttyd",
					       .warm_up_rounds = 20,
					       .rounds = 2000,
					       .goal_extra_s = 0.3e-3});
}
