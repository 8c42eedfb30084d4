#include "backends/ssh/request.h"

#include "backends/plugin/protocol.h"
#include "backends/plugin/provided.h"
#include "backends/ssh/build.h"
#include "backends/ssh/records.h"
#include "backends/wait.h"
#include "base/clock.h"

#include <string.h>
#include <sys/utsname.h>

#define WANTED "sandbar-guest-wanted "
/* Longer than the far end waits for anything without a word. */
#define PATIENCE_MS (3 * WAIT_SHORT_MS)
#define CONNECT_PATIENCE_MS 10000

/* The only text that a shell there sees. It is one line in single quotes, with no ! or backslash,
 * which every login shell passes on unchanged. The two programs arrive as one stream of `n` bytes.
 * Each gets its name only when it is whole, and never replaces one that another login may be
 * mounting. */
#define COMMAND                                                                                    \
	"exec /bin/sh -c 'd=$HOME/.cache/sandbar/builds; b=$d/%s; n=%zu; g=%zu; t=$b/$$; "         \
	"put() { ln \"$1\" \"$2\" 2>/dev/null || test -s \"$2\" || mv -f \"$1\" \"$2\"; }; "       \
	"test -s \"$b/sandbar-remote\" && test -s \"$b/sandbar-guest\" || { "                      \
	"echo; echo " WANTED "`uname -sm`; (umask 077; mkdir -p \"$b\") && "                       \
	"head -c $n >\"$t\" && test `wc -c <\"$t\"` -eq $n && "                                    \
	"head -c $g \"$t\" >\"$t.g\" && tail -c $((n - g)) \"$t\" >\"$t.r\" && "                   \
	"chmod 755 \"$t.g\" \"$t.r\" && "                                                          \
	"put \"$t.g\" \"$b/sandbar-guest\" && put \"$t.r\" \"$b/sandbar-remote\"; "                \
	"s=$?; rm -f \"$t\" \"$t.g\" \"$t.r\"; test $s = 0 || exit 1; "                            \
	"find \"$d\" -mindepth 1 -maxdepth 1 -mtime +30 -exec rm -rf {} +; }; "                    \
	"exec \"$b/sandbar-remote\"'"

static int read_byte(void *context, uint8_t *byte, int64_t deadline_ms, struct error *err)
{
	struct ssh_connection *ssh = context;
	for (;;) {
		uint64_t seen = ssh->received;
		if (ssh_check_time(deadline_ms, err) < 0)
			return -1;
		ssize_t got = ssh_read(ssh, byte, 1);
		if (got != 0)
			return got > 0;
		if (ssh->received == seen && ssh_wait(ssh, deadline_ms, err) < 0)
			return -1;
	}
}

/* If the far end has gone, the next read tells why. */
static int send_all(const struct box *box, struct ssh_connection *ssh, struct buf *data,
		    const char *progress, struct error *err)
{
	size_t total = data->length;
	int64_t deadline_ms = clock_steady_ms() + WAIT_SHORT_MS;
	while (data->length > 0) {
		ssh_flush(ssh);
		uint64_t seen = ssh->received;
		ssize_t sent = ssh_write(ssh, data->data, data->length);
		uint8_t noise;
		if (sent < 0 || (sent == 0 && ssh_read(ssh, &noise, 1) < 0))
			break;
		if (sent == 0 && (ssh->received != seen ? ssh_check_time(deadline_ms, err)
							: ssh_wait(ssh, deadline_ms, err)) < 0)
			return -1;
		if (sent > 0)
			deadline_ms = clock_steady_ms() + WAIT_SHORT_MS;
		buf_consume(data, (size_t)sent);
		if (progress != NULL)
			box_report(box, "%s: %zu%%", progress, 100 - data->length * 100 / total);
	}
	return 0;
}

/* `system` is what `uname -sm` printed there. */
static int upload(const struct box *box, struct ssh_connection *ssh, const struct build *build,
		  const char *system, struct error *err)
{
	struct utsname own = {0};
	uname(&own);
	auto_free char *needed = mem_printf("Linux %s", own.machine);
	if (strcmp(system, needed) != 0)
		return fail(err, E_INVALID,
			    "it runs %.40s, and this server's guest is built for %s; use a host "
			    "of that kind, or run the server on one like it",
			    system, needed);
	auto_buf struct buf content = {0};
	struct build found;
	if (build_read(box->settings, &found, &content, err) < 0)
		return -1;
	if (strcmp(found.name, build->name) != 0)
		return fail(err, E_UNAVAILABLE, "the guest has just been replaced; try again");
	return send_all(box, ssh, &content, "uploading the guest", err);
}

static int await_greeting(const struct box *box, struct provider *provider,
			  const struct build *build, struct error *err)
{
	auto_buf struct buf line = {0};
	int64_t deadline_ms = clock_steady_ms() + provider->patience_ms;
	for (bool uploaded = false;; provider->ignored += line.length + 1) {
		if (protocol_read_line(provider, &line, deadline_ms, err) < 0)
			return error_wrap(err, "cannot run the guest from ~/.cache/sandbar");
		const char *text = buf_text(&line);
		if (strcmp(text, REMOTE_GREETING) == 0)
			return 0;
		if (uploaded || !text_starts_with(text, WANTED))
			continue;
		if (upload(box, provider->context, build, text + strlen(WANTED), err) < 0)
			return error_wrap(err, "cannot upload the guest to %s", provider->name);
		uploaded = true;
		/* Much of it may still be on its way. */
		provider->patience_ms = 4 * PATIENCE_MS;
		deadline_ms = clock_steady_ms() + provider->patience_ms;
	}
}

static int send_request(const struct box *box, const struct box *snapshot,
			struct ssh_connection *ssh, const char *action, struct error *err)
{
	const json_t *all = json_object_get(box->definition, "options");
	auto_json json_t *options =
		json_pack("{s:s*, s:s*, s:s*}", "isolation", json_get_text(all, "isolation", NULL),
			  "directory", json_get_text(all, "directory", NULL), "cgroup_parent",
			  json_get_text(all, "cgroup_parent", NULL));
	auto_json json_t *request = protocol_request(box, snapshot, action, options);
	json_object_set_new(request, "heartbeat", json_true());
	json_object_del(request, "image");
	auto_buf struct buf line = {0};
	json_append(&line, request);
	buf_append_u8(&line, '\n');
	return send_all(box, ssh, &line, NULL, err);
}

static int mark_what_is_made(const struct box *box, const struct box *snapshot, const char *action,
			     struct error *err)
{
	if (strcmp(action, "save") == 0)
		return box_mark_provided(snapshot, err);
	bool makes_box = strcmp(action, "create") == 0 || strcmp(action, "stage") == 0;
	return makes_box ? box_mark_provided(box, err) : 0;
}

static int converse(const struct box *box, const struct box *snapshot, struct ssh_connection *ssh,
		    const char *host, const struct build *build, const char *action,
		    struct error *err)
{
	struct provider provider = {.name = host,
				    .read_byte = read_byte,
				    .context = ssh,
				    .errors = &ssh->errors,
				    .patience_ms = WAIT_SHORT_MS};
	if (await_greeting(box, &provider, build, err) < 0 ||
	    mark_what_is_made(box, snapshot, action, err) < 0 ||
	    send_request(box, snapshot, ssh, action, err) < 0)
		return -1;
	provider.patience_ms = strcmp(action, "connect") == 0 ? CONNECT_PATIENCE_MS : PATIENCE_MS;
	auto_json json_t *answer = protocol_await(box, &provider, err);
	return answer == NULL ? -1 : 0;
}

struct ssh_connection *remote_ask(const struct box *box, const struct box *snapshot,
				  const char *action, struct error *err)
{
	struct target target;
	struct build build;
	if (target_read(&target, box->definition, err) < 0 ||
	    build_identify(box->settings, &build, err) < 0)
		return NULL;
	box_report(box, "connecting to %s", target.name);
	auto_free char *command = mem_printf(COMMAND, build.name, build.size, build.guest_size);
	struct ssh_connection *ssh = ssh_open(&target, command, err);
	if (ssh == NULL || converse(box, snapshot, ssh, target.name, &build, action, err) == 0)
		return ssh;
	ssh_close(ssh);
	return NULL;
}
