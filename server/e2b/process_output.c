/* Starting a process, and following it. E2B's protocol has no offset, so a log is always read from
 * its start: that can repeat output, but never loses any. */
#include "base/net/base64.h"
#include "base/signals.h"
#include "server/e2b/frames.h"
#include "server/e2b/handlers.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#define EVENT_BYTES_MAX (48 * KIB)

static bool send_event(struct errand *errand, const char *kind, json_t *event)
{
	return frames_send(errand, json_pack("{s:{s:o}}", "event", kind, event));
}

static bool send_data(struct errand *errand, enum log_stream stream, const uint8_t *data,
		      size_t length)
{
	const char *name = stream == STREAM_STDERR ? "stderr" : "stdout";
	bool has_room = true;
	for (size_t done = 0; done < length; done += EVENT_BYTES_MAX) {
		size_t size = MIN(length - done, EVENT_BYTES_MAX);
		auto_buf struct buf text = {0};
		buf_printf(&text, "{\"event\":{\"data\":{\"%s\":\"",
			   json_get_bool(errand->process, "tty") ? "pty" : name);
		base64_append(&text, data + done, size);
		buf_append_text(&text, "\"}}}");
		has_room = frames_send_text(errand, text.data, text.length);
	}
	return has_room;
}

static void on_head(struct errand *errand, const json_t *head)
{
	frames_begin(errand, "{\"event\":{\"keepalive\":{}}}");
	send_event(errand, "start", json_pack("{s:o}", "pid", e2b_pid(errand->process)));
}

static bool on_piece(struct errand *errand, const struct piece *piece)
{
	if (piece->kind == PIECE_BYTES)
		return send_data(errand, piece->stream, piece->data, piece->length);
	if (piece->kind == PIECE_GAP) {
		auto_free char *notice = mem_printf(
			"\n[sandbar: %zu bytes of output were not kept]\n", piece->length);
		return send_data(errand, STREAM_STDERR, (const uint8_t *)notice, strlen(notice));
	}
	if (piece->kind == PIECE_EXIT) {
		json_decref(errand->process);
		errand->process = json_deep_copy(piece->process);
	}
	return true;
}

/* As E2B words it, with -1 after a signal. */
static json_t *describe_exit(const json_t *process)
{
	int64_t code = json_get_int(process, "exit_code", 0);
	const char *signal = json_get_text(process, "signal", NULL);
	int number = signal != NULL ? signal_from_name(signal) : -1;
	auto_free char *cause = mem_strdup(number > 0 ? strsignal(number) : signal);
	if (cause != NULL)
		cause[0] = (char)tolower((unsigned char)cause[0]);
	auto_free char *status = cause != NULL ? mem_printf("signal: %s", cause)
					       : mem_printf("exit status %lld", (long long)code);
	return json_pack("{s:I, s:b, s:s, s:s*}", "exitCode",
			 (json_int_t)(cause != NULL ? -1 : code), "exited", cause == NULL, "status",
			 status, "error", code != 0 ? status : NULL);
}

static bool ended_by(const struct errand *errand, const char *reason)
{
	return json_text_is(errand->process, "reason", reason);
}

/* A lost process has no exit code, and is given none. */
static void report_end(struct errand *errand, json_t *result)
{
	if (ended_by(errand, "sandbox_expired")) {
		errand_lack_sandbox(errand);
	} else if (!json_is_integer(json_object_get(errand->process, "exit_code"))) {
		auto_free char *message = mem_printf("the process was lost: %s",
						     json_get_text(errand->process, "reason", ""));
		errand_fail_as(errand, 409, "aborted", message);
	} else {
		send_event(errand, "end", describe_exit(errand->process));
		frames_end(errand, NULL);
	}
}

/* A `tee` of the command's may still be writing at the exit. */
static void read_log(struct errand *errand, errand_step *next)
{
	errand->events = (struct errand_events){.head = on_head, .piece = on_piece};
	errand_call(errand, "readOutput",
		    json_pack("{s:O, s:s}", "process", json_object_get(errand->process, "id"),
			      "follow", "settled"),
		    next);
}

static void follow_found(struct errand *errand, json_t *process)
{
	read_log(errand, report_end);
}

void e2b_follow(struct errand *errand, json_t *message)
{
	errand_ignore_input(errand);
	e2b_find_process(errand, message, follow_found);
}

/* Starting */

/* The process's timeout and the RPC's are one, so it must not matter which fires first. */
static void report_end_or_timeout(struct errand *errand, json_t *result)
{
	if (ended_by(errand, "timeout"))
		errand_refuse(errand, E_TIMEOUT, "the process was killed at its timeout");
	else
		report_end(errand, NULL);
}

static void on_started(struct errand *errand, json_t *process)
{
	errand->process = json_incref(process);
	read_log(errand, report_end_or_timeout);
}

static void add_timeout(const struct errand *errand, json_t *args)
{
	int64_t timeout_ms = frames_timeout_ms(errand);
	if (timeout_ms == 0)
		return;
	timeout_ms = MIN(timeout_ms, json_get_int(errand->sandbox, "max_timeout_ms", INT64_MAX));
	json_object_set_new(args, "timeout_ms", json_integer(timeout_ms));
	json_object_set_new(args, "timeout_ends_at_exit", json_true());
}

static json_t *environment_for(const struct errand *errand, json_t *given)
{
	json_t *env = json_object();
	if (json_object_get(json_object_get(errand->sandbox, "env"), "HOME") == NULL)
		json_object_set_new(env, "HOME", json_string(E2B_HOME));
	json_object_update(env, given);
	return env;
}

void e2b_start(struct errand *errand, json_t *message)
{
	const json_t *config = json_object_get(message, "process");
	json_t *pty = json_object_get(message, "pty");
	errand_ignore_input(errand);
	const json_t *words = json_object_get(config, "args");
	const json_t *envs = json_object_get(config, "envs");
	if (!json_is_string(json_object_get(config, "cmd")) ||
	    (words != NULL && !json_is_array(words)) || (envs != NULL && !json_is_object(envs))) {
		errand_refuse(
			errand, E_INVALID,
			"process needs cmd, and may have a list of args and an object of envs");
		return;
	}
	json_t *argv = json_pack("[O]", json_object_get(config, "cmd"));
	json_array_extend(argv, json_object_get(config, "args"));
	json_t *args = json_pack("{s:o, s:o, s:o, s:O*}", "argv", argv, "cwd",
				 e2b_path(json_object_get(config, "cwd")), "env",
				 environment_for(errand, json_object_get(config, "envs")), "id",
				 json_object_get(message, "tag"));
	if (pty != NULL)
		json_object_set_new(args, "tty", e2b_terminal_size(pty));
	else if (!json_is_false(json_object_get(message, "stdin")))
		json_object_set_new(args, "stdin", json_true());
	add_timeout(errand, args);
	errand_call(errand, "startProcess", args, on_started);
}
