/* Input, signals and resizes. To these, a process that has ended is not found, as in E2B. */
#include "base/net/base64.h"
#include "server/e2b/frames.h"
#include "server/e2b/handlers.h"

#include <string.h>

static void refuse_ended(struct errand *errand)
{
	errand_refuse(errand, E_NOT_FOUND, "the process has ended; connect to it for its output");
}

/* Takes `args`. Returns false if it has finished the errand instead. */
static bool call_running(struct errand *errand, const char *operation, json_t *args,
			 errand_step *next)
{
	if (!json_is_null(json_object_get(errand->process, "ended_at"))) {
		json_decref(args);
		refuse_ended(errand);
		return false;
	}
	json_object_set(args, "process", json_object_get(errand->process, "id"));
	errand_call(errand, operation, args, next);
	return true;
}

/* Input */

static int decode_input(struct buf *bytes, const json_t *message, struct error *err)
{
	const json_t *input = json_object_get(message, "input");
	const char *text = json_get_text(input, "stdin", json_get_text(input, "pty", NULL));
	if (text == NULL || !base64_decode(bytes, text, strlen(text)))
		return fail(err, E_INVALID, "input must have stdin or pty, in padded base64");
	return 0;
}

static void write_input(struct errand *errand, const json_t *message, errand_step *next)
{
	auto_buf struct buf bytes = {0};
	struct error err;
	if (decode_input(&bytes, message, &err) < 0) {
		errand_fail(errand, &err);
	} else if (call_running(errand, "writeInput", json_object(), next)) {
		call_write(errand->call, (const uint8_t *)buf_text(&bytes), bytes.length);
		call_end_body(errand->call);
	}
}

static void send_input(struct errand *errand, json_t *process)
{
	write_input(errand, errand->message, errand_succeed);
}

void e2b_send_input(struct errand *errand, json_t *message)
{
	e2b_find_process(errand, message, send_input);
}

static void read_next_input(struct errand *errand, json_t *result);

/* A keepalive is an empty write, so that a stream of them ends with its process. */
static void on_input_message(struct errand *errand, json_t *message)
{
	if (message == NULL) {
		frames_send(errand, json_object());
		frames_end(errand, NULL);
		return;
	}
	auto_json json_t *nothing = json_pack("{s:{s:s}}", "input", "stdin", "");
	bool is_keepalive = json_object_get(message, "keepalive") != NULL;
	write_input(errand, is_keepalive ? nothing : json_object_get(message, "data"),
		    read_next_input);
}

static void read_next_input(struct errand *errand, json_t *result)
{
	frames_read(errand, on_input_message);
}

/* The SDKs' keepalives are rarer than the read timeout. */
void e2b_stream_input(struct errand *errand, json_t *message)
{
	struct error err;
	http_allow_silence(errand->request, true);
	if (errand_end_with_token(errand, &err) < 0)
		errand_fail(errand, &err);
	else
		e2b_find_process(errand, json_object_get(message, "start"), read_next_input);
}

static void close_stdin(struct errand *errand, json_t *process)
{
	if (call_running(errand, "writeInput", json_pack("{s:b}", "close", true), errand_succeed))
		call_end_body(errand->call);
}

void e2b_close_stdin(struct errand *errand, json_t *message)
{
	e2b_find_process(errand, message, close_stdin);
}

/* Signals */

static const char *signal_asked_for(const json_t *message)
{
	const char *name = json_get_text(message, "signal", "");
	int64_t number = json_get_int(message, "signal", 0);
	if (strcmp(name, "SIGNAL_SIGKILL") == 0 || number == 9)
		return "KILL";
	return strcmp(name, "SIGNAL_SIGTERM") == 0 || number == 15 ? "TERM" : NULL;
}

static void on_signalled(struct errand *errand, json_t *result)
{
	bool was_starting = json_text_is(errand->process, "state", "starting");
	if (json_get_int(result, "signalled", 0) > 0 || was_starting)
		errand_succeed(errand, NULL);
	else
		refuse_ended(errand);
}

/* Also after the exit, for what the process left running. */
static void send_signal(struct errand *errand, json_t *process)
{
	errand_call(errand, "signalProcess",
		    json_pack("{s:O, s:s}", "process", json_object_get(process, "id"), "signal",
			      signal_asked_for(errand->message)),
		    on_signalled);
}

void e2b_send_signal(struct errand *errand, json_t *message)
{
	if (signal_asked_for(message) == NULL)
		errand_refuse(errand, E_INVALID, "signal must be SIGNAL_SIGTERM or SIGNAL_SIGKILL");
	else
		e2b_find_process(errand, message, send_signal);
}

/* Resizes */

json_t *e2b_terminal_size(const json_t *pty)
{
	const json_t *size = json_object_get(pty, "size");
	return json_pack("{s:I, s:I}", "rows", (json_int_t)json_get_int(size, "rows", 24), "cols",
			 (json_int_t)json_get_int(size, "cols", 80));
}

static void resize(struct errand *errand, json_t *process)
{
	const json_t *pty = json_object_get(errand->message, "pty");
	if (pty == NULL)
		errand_refuse(errand, E_INVALID, "give the new size as pty.size");
	else
		call_running(errand, "resizeProcess", e2b_terminal_size(pty), errand_succeed);
}

void e2b_resize(struct errand *errand, json_t *message)
{
	e2b_find_process(errand, message, resize);
}
