/* What backends read from Docker, Kubernetes, QEMU and plugins. Each wait brings one more piece. */
#include "backends/box_files.h"
#include "backends/docker/api.h"
#include "backends/kubernetes/api.h"
#include "backends/kubernetes/channels.h"
#include "backends/plugin/protocol.h"
#include "backends/plugin/provided.h"
#include "backends/qemu/monitor.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/unix_socket.h"
#include "tests/fuzz/fuzz.h"

#include <poll.h>
#include <sys/socket.h>

/* A piece must fit in a socket. */
#define INPUT_BYTES_MAX (64 * KIB)

static struct pieces *replies;
static int engine = -1;

int unix_connect(const char *path, struct error *err)
{
	int ours;
	fd_close(&engine);
	CHECK(fd_socket_pair(&ours, &engine) == 0);
	return ours;
}

int wait_for(int fd, short events, int timeout_ms, const char *what, struct error *err)
{
	struct input piece;
	if (events == POLLIN && pieces_next(replies, &piece))
		CHECK(fd_write_all(engine, piece.data, piece.length) == 0);
	else if (events == POLLIN)
		shutdown(engine, SHUT_WR);
	return 0;
}

int wire_await(struct wire *wire, int patience_ms, struct error *err)
{
	struct input piece;
	wire->ended = !pieces_next(replies, &piece);
	if (!wire->ended)
		buf_append(&wire->input, piece.data, piece.length);
	return 0;
}

void wire_close(struct wire **reference)
{
	if (*reference != NULL)
		buf_free(&(*reference)->input);
	free(*reference);
	*reference = NULL;
}

struct login *cluster_login(struct cluster *cluster, struct error *err)
{
	static struct login login = {.host = "a", .prefix = "", .server_name = "a"};
	return &login;
}

/* clang-format off */
struct wire *wire_open(const struct login *login, struct error *err) { return mem_alloc(sizeof(struct wire)); }
void wire_queue(struct wire *wire, const struct buf *data) {}
void login_release(struct login **reference) {}
void cluster_discard_login(struct cluster *cluster, const struct login *login) {}
int wait_pause(int duration_ms, struct error *err) { return -1; }
int unix_listen(const char *path, struct error *err) { return -1; }
char *box_path_of(const struct box *box, const char *name) { return NULL; }
bool box_has_run(const struct box *box) { return false; }
void box_report(const struct box *box, const char *format, ...) {}
/* clang-format on */

static int note_message(void *seen, json_t *message, struct error *err)
{
	if (message != NULL)
		json_append(seen, message);
	buf_append_u8(seen, '\n');
	return 0;
}

/* Which lines come before a broken reply's failure depends on the pieces. */
static void note_outcome(struct buf *seen, int result, int status, json_t *reply, struct error *err)
{
	CHECK(result == 0 ? status < 400 : err->code == E_UNAVAILABLE);
	if (status == 0)
		seen->length = 0;
	buf_printf(seen, "%d %d ", result, status);
	note_message(seen, reply, err);
}

static void call_docker(struct pieces *pieces, struct buf *seen, const void *context)
{
	replies = pieces;
	struct error err;
	auto_docker_reply struct docker_reply reply = {0};
	int result = docker_call(&(struct box){0},
				 DOCKER("GET", .on_message = note_message, .context = seen), &reply,
				 &err, "/");
	note_outcome(seen, result, reply.status, reply.json, &err);
}

static void call_kubernetes(struct pieces *pieces, struct buf *seen, const void *context)
{
	replies = pieces;
	struct error err;
	auto_kube_reply struct kube_reply reply = {0};
	int result = kube_call(&(struct cluster){.namespace = "a"},
			       KUBE("GET", .on_message = note_message, .context = seen), &reply,
			       &err, "pods");
	CHECK(reply.retry_after_ms >= 0 && reply.retry_after_ms <= 30000);
	CHECK(reply.status != 404 || json_text_is(reply.json, "reason", "NotFound"));
	note_outcome(seen, result, reply.status, reply.json, &err);
}

static void run_http(struct input input)
{
	input.length = MIN(input.length, INPUT_BYTES_MAX / 2);
	check_any_split(input, call_docker, NULL);
	/* A 401 is followed by a second request, whose reply would be what the first left. */
	if (memmem(input.data, input.length, "401", 3) == NULL)
		check_any_split(input, call_kubernetes, NULL);
}

/* An answer is to the command that was asked, and only the end of the input is QEMU's end. */
static void ask_qemu(struct pieces *pieces, struct buf *seen, const void *context)
{
	replies = pieces;
	struct error err;
	auto_monitor struct monitor monitor = {.fd = unix_connect("", &err), .last_id = 6};
	const struct input *input = context;
	for (int id = '7'; id <= '9'; id++) {
		if (monitor_run(&monitor, "query", NULL, &err) < 0) {
			CHECK(err.code == E_UNAVAILABLE ||
			      (err.code == E_NOT_FOUND && pieces->rest.length == 0));
			buf_append_text(seen, err.message);
			continue;
		}
		CHECK(memchr(input->data, id, input->length) != NULL);
		auto_json json_t *result = json_pack("[O]", monitor.result);
		note_message(seen, result, &err);
	}
}

static void run_qmp(struct input input)
{
	input.length = MIN(input.length, INPUT_BYTES_MAX);
	check_any_split(input, ask_qemu, &input);
}

static int read_byte(void *input, uint8_t *byte, int64_t deadline_ms, struct error *err)
{
	bool has_more = ((struct input *)input)->length > 0;
	*byte = take_byte(input);
	return has_more;
}

/* Its standard error, a form feed, and its output. The link follows the answer, and is not read. */
static void run_plugin(struct input input)
{
	auto_buf struct buf errors = {0};
	struct input said = take_until(&input, '\f');
	protocol_keep_errors(&errors, said.data, said.length);
	struct input rest = input;
	struct provider provider = {"a", read_byte, &rest, &errors, .patience_ms = 1000};
	struct error err;
	auto_json json_t *answer = protocol_await(&(struct box){0}, &provider, &err);

	struct input taken = {input.data, input.length - rest.length};
	struct input line = {0};
	while (taken.length > 0)
		line = take_line(&taken);
	auto_json json_t *last =
		json_loadb((const char *)line.data, line.length, JSON_ALLOW_NUL, NULL);
	const json_t *error = json_object_get(last, "error");
	if (answer != NULL)
		CHECK(json_equal(answer, last) && rest.data[-1] == '\n' && error == NULL &&
		      json_get_bool(last, "ok") && json_get_int(last, PROTOCOL_MARK, 0) == 1);
	else
		CHECK(err.code != E_NOT_FOUND || json_text_is(error, "code", "not_found"));
}

/* Each piece is a frame of one message, after an empty first one. */
static void send_message(struct pieces *pieces, struct channels *channels)
{
	channels_take(channels, &(struct websocket_frame){.opcode = OPCODE_BINARY});
	for (struct input piece; pieces_next(pieces, &piece);)
		channels_take(channels, &(struct websocket_frame){.opcode = OPCODE_CONTINUATION,
								  .payload = piece.data,
								  .length = piece.length});
	free(pieces->memory);
}

/* The longest frame, and a message on each line. The link gets the output channel, and no more. */
static void run_exec(struct input input)
{
	size_t longest = take_byte(&input) % 8;
	struct channels channels = {0};
	auto_buf struct buf expected = {0};
	while (input.length > 0) {
		struct input message = take_line(&input);
		send_message(&(struct pieces){.rest = message, .longest = longest}, &channels);
		if (take_byte(&message) == CHANNEL_OUTPUT)
			buf_append(&expected, message.data, message.length);
	}
	CHECK(inputs_equal(input_of(&channels.output), input_of(&expected)));
	CHECK(channels.complaint.length <= KIB);
	channels_free(&channels);
}

static const struct input http_seeds[] = {
	SEED("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
	     "a\r\n{\"a\":1}\n{\"\r\n8\r\nb\":2}\nx\n\r\n0\r\n\r\n"),
	SEED("HTTP/1.1 404 No\r\nRetry-After: "
	     "9\r\n\r\n{\"reason\":\"NotFound\",\"message\":\"a\"}"),
	SEED("HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 500 No\r\nContent-Length: 2\r\n\r\n\xff\n"),
	{0},
};

static const struct input qmp_seeds[] = {
	SEED("{\"QMP\":{}}\r\n{\"return\":1,\"id\":6}\r\n{\"event\":\"STOP\"}\n"
	     "{\"return\":{},\"id\":7}\r\n{\"error\":{\"desc\":\"no\"},\"id\":8}\n"),
	{0},
};

static const struct input plugin_seeds[] = {
	SEED("\fnoise\n{\"sandbar\":1,\"progress\":\"a\"}\n{\"sandbar\":1,\"ok\":true}\nlink"),
	SEED("\f{\"sandbar\":1,\"ok\":true,\"error\":{\"code\":\"not_found\",\"message\":\"a\"}}"
	     "\n"),
	SEED("last\xff words\n\f{\"sandbar\":1}\n"),
	{0},
};

static const struct input exec_seeds[] = {
	SEED("1\1link\n\2\0\n\2words\n\3{}\n\1\1more"),
	SEED("1\4\1more"),
	{0},
};

FUZZ_TARGET(engine_replies, .run = run_http, .short_run = 1000, .seeds = http_seeds)
FUZZ_TARGET(qmp, .run = run_qmp, .short_run = 500, .seeds = qmp_seeds)
FUZZ_TARGET(plugin_replies, .run = run_plugin, .short_run = 1000, .seeds = plugin_seeds)
FUZZ_TARGET(pod_exec, .run = run_exec, .short_run = 1000, .seeds = exec_seeds)
