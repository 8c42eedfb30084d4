#include "clients/cli/foreground.h"

#include "base/net/loop.h"
#include "base/signals.h"
#include "clients/cli/attachment.h"
#include "clients/cli/console.h"
#include "clients/cli/display.h"
#include "clients/cli/terminal_modes.h"
#include "clients/cli/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define INPUT_BACKLOG_MAX MIB
/* When we leave early, how long what is already under way gets to arrive. */
#define PARTING_MS 1000

enum outcome {
	WAITING,
	EXITED,
	DETACHED,
	READER_LEFT,
	FAILED
};

struct foreground {
	struct endpoint *endpoint;
	const struct foreground_options *options;
	struct attachment *attachment;
	enum outcome outcome;
	int status;
	struct error err;
	bool may_be_running;
	struct api_call *signal_call;
	int signal_number;
	bool parting_over;
	size_t undelivered_input;
	bool shows_terminal; /* the process's on the user's */
	bool title_changed;
};

static void conclude(struct foreground *foreground, enum outcome outcome, int status)
{
	if (foreground->outcome == WAITING) {
		foreground->outcome = outcome;
		foreground->status = status;
	}
	wait_wake();
}

static void give_up(struct foreground *foreground, const struct error *err)
{
	if (foreground->outcome == WAITING)
		foreground->err = *err;
	conclude(foreground, FAILED, -1);
}

static void show(struct foreground *foreground, int fd, const void *data, size_t length)
{
	if (foreground->outcome == EXITED || foreground->options->discards_output)
		return;
	if (foreground->shows_terminal)
		terminal_modes_follow(data, length);
	console_write(fd, data, length);
}

static void on_output(void *context, int fd, uint64_t offset, const uint8_t *data, size_t length)
{
	show(context, fd, data, length);
}

/* What the user's screen held goes to its scrollback first. */
static void on_repaint(void *context, const char *data, size_t length)
{
	struct terminal_size size = {0};
	terminal_get_size(&size);
	for (int row = 1; row < size.rows; row++)
		show(context, STDOUT_FILENO, "\n", 1);
	show(context, STDOUT_FILENO, data, length);
}

static void on_gap(void *context, uint64_t from, uint64_t to)
{
	if (!((struct foreground *)context)->options->discards_output)
		console_report_gap(from, to);
}

static void on_exited(void *context, const json_t *process)
{
	struct foreground *foreground = context;
	const char *reason = json_get_text(process, "reason", "no reason given");
	int64_t code = json_get_int(process, "exit_code", -1);
	foreground->may_be_running = false;
	if (code < 0 || code > UINT8_MAX) {
		struct error err;
		fail(&err, E_GONE, "process %s was lost (%s), so it has no exit status",
		     foreground->options->address.process, reason);
		give_up(foreground, &err);
		return;
	}
	if (strcmp(reason, "timeout") == 0)
		console_notice("the process was killed by its timeout");
	else if (strcmp(reason, "oom") == 0)
		console_notice("the process was killed for lack of memory");
	conclude(foreground, EXITED, (int)code);
}

static void show_away_in_title(struct foreground *foreground, bool away)
{
	const char *sequence = away ? "\033[22;2t\033]2;sandbar: the server is away; still trying\a"
				    : "\033[23;2t";
	if (foreground->title_changed != away)
		console_write(STDOUT_FILENO, sequence, strlen(sequence));
	foreground->title_changed = away;
}

/* A line of ours would stay in the middle of a full-screen program's display. */
static void on_away(void *context, bool away)
{
	if (terminal_is_on_alternate_screen())
		show_away_in_title(context, away);
	else if (isatty(STDERR_FILENO))
		console_notice("%s", away ? "the server is away; still trying" : "reconnected");
}

static void on_ended(void *context, const struct error *err)
{
	struct foreground *foreground = context;
	struct error early;
	fail(&early, E_INTERNAL, "the log closed without an exit status");
	if (err != NULL &&
	    (err->code == E_NOT_FOUND || err->code == E_GONE || err->code == E_OUT_OF_RANGE))
		foreground->may_be_running = false;
	give_up(foreground, err != NULL ? err : &early);
}

static void on_input(void *context, const uint8_t *data, size_t length, int error)
{
	struct foreground *foreground = context;
	int detach_key = terminal_is_raw() ? foreground->options->detach_key : NO_DETACH_KEY;
	size_t before_key = detach_key_find(detach_key, data, length);
	if (error != 0 || (length == 0 && terminal_is_raw())) {
		/* Ending the process's input here would pass off a part as the whole. */
		struct error err;
		errno = error != 0 ? error : EIO;
		fail_errno(&err, "cannot read standard input (-n does without it)");
		give_up(foreground, &err);
	} else if (length == 0) {
		attachment_end_input(foreground->attachment);
	} else {
		attachment_write(foreground->attachment, data, before_key);
	}
	if (before_key < length)
		conclude(foreground, DETACHED, EXIT_SUCCESS);
}

static void on_signal_sent(void *context, json_t *result, const struct error *err)
{
	struct foreground *foreground = context;
	foreground->signal_call = NULL;
	if (err != NULL) {
		struct error wrapped = *err;
		error_wrap(&wrapped, "cannot pass on SIG%s",
			   signal_name(foreground->signal_number));
		give_up(foreground, &wrapped);
	} else if (interrupt_pending() == foreground->signal_number) {
		interrupt_clear();
	}
	wait_wake();
}

/* On a connection of its own, so that it never waits behind input. */
static void send_signal(struct foreground *foreground, int number)
{
	const struct process_address *address = &foreground->options->address;
	auto_free char *path = address_path(address, "/signal");
	auto_json json_t *body = json_pack("{s:s}", "signal", signal_name(number));
	struct api_request request = {
		.method = "POST", .path = path, .body = body, .uid = address->uid};
	foreground->signal_number = number;
	foreground->signal_call =
		api_start(foreground->endpoint, &request, on_signal_sent, foreground);
}

static void send_size(struct foreground *foreground)
{
	struct terminal_size size;
	if (terminal_get_size(&size))
		attachment_resize(foreground->attachment, size);
}

/* So that the repaint is drawn for our size. Whatever is wrong, attaching will find too. */
static void resize_first(struct endpoint *endpoint, const struct process_address *address)
{
	struct terminal_size size;
	if (!terminal_get_size(&size))
		return;
	auto_free char *path = address_path(address, "/resize");
	auto_json json_t *body = json_pack("{s:i, s:i}", "rows", size.rows, "cols", size.cols);
	struct api_request request = {.method = "POST",
				      .path = path,
				      .body = body,
				      .uid = address->uid,
				      .repeats_safely = true};
	struct error ignored;
	json_decref(api_call(endpoint, &request, &ignored));
}

static void check_reasons_to_leave(struct foreground *foreground)
{
	struct error err;
	int status = console_failure(&err);
	if (status > 0) {
		conclude(foreground, READER_LEFT, status);
	} else if (status < 0) {
		give_up(foreground, &err);
	} else if (foreground->options->detaches_on_signal && interrupt_pending() != 0) {
		conclude(foreground, DETACHED, 128 + interrupt_pending());
	} else if (interrupts_insist()) {
		fail(&err, E_UNAVAILABLE, "stopped waiting for the process");
		give_up(foreground, &err);
	}
}

static void follow(struct foreground *foreground)
{
	struct attachment *attachment = foreground->attachment;
	check_reasons_to_leave(foreground);
	while (foreground->outcome == WAITING) {
		if (interrupt_pending() != 0 && foreground->signal_call == NULL)
			send_signal(foreground, interrupt_pending());
		if (terminal_was_resized())
			send_size(foreground);
		/* A raw terminal is read even if the process takes nothing, for the detach key. */
		if ((attachment_takes_input(attachment) || terminal_is_raw()) &&
		    attachment_backlog(attachment) < INPUT_BACKLOG_MAX)
			console_read(on_input, foreground);
		attachment_set_reading(attachment, !console_is_full());
		wait_for_wake();
		check_reasons_to_leave(foreground);
	}
	console_read(NULL, NULL);
}

static void end_parting(void *context)
{
	((struct foreground *)context)->parting_over = true;
	wait_wake();
}

/* Lets the last keystrokes and signal reach the process, and closes the attachment. Returns the
 * offset after the last output that it gave us. */
static int64_t part(struct foreground *foreground)
{
	struct timer *deadline = timer_new(end_parting, foreground);
	timer_start(deadline, PARTING_MS);
	if (foreground->outcome == READER_LEFT && foreground->options->started_by_us &&
	    foreground->signal_call == NULL)
		send_signal(foreground, SIGPIPE);
	while (!foreground->parting_over && foreground->may_be_running &&
	       (foreground->signal_call != NULL ||
		(foreground->outcome == DETACHED &&
		 attachment_backlog(foreground->attachment) > 0))) {
		attachment_set_reading(foreground->attachment, !console_is_full());
		wait_for_wake();
	}
	api_cancel(foreground->signal_call);
	int64_t offset = attachment_offset(foreground->attachment);
	foreground->undelivered_input = attachment_backlog(foreground->attachment);
	attachment_close(foreground->attachment);
	show_away_in_title(foreground, false);

	/* A slow reader gets all that we have, unless we are told to stop. */
	if (foreground->outcome == EXITED)
		interrupt_clear();
	while (!console_is_idle() && !(foreground->parting_over && interrupt_pending() != 0))
		wait_for_wake();
	timer_free(deadline);
	return offset;
}

/* An exit status must not vouch for output that was not delivered. */
static void check_delivery(struct foreground *foreground)
{
	int status = console_failure(&foreground->err);
	if (status == 0 && !console_is_idle())
		status = fail(&foreground->err, E_UNAVAILABLE,
			      "interrupted before all the output was written");
	if (status != 0)
		foreground->status = status;
}

static int report(struct foreground *foreground, int64_t offset, struct error *err)
{
	const struct foreground_options *options = foreground->options;
	const struct process_address *address = &options->address;
	auto_free char *from =
		options->has_terminal || options->discards_output || offset <= 0
			? mem_strdup("")
			: mem_printf("--offset %" PRId64 " ", offset - (int64_t)console_stop());
	auto_free char *way_back = options->way_back != NULL
					   ? mem_strdup(options->way_back)
					   : mem_printf("sandbar attach %s%s %s", from,
							address->sandbox, address->process);
	if (foreground->outcome == DETACHED && foreground->undelivered_input > 0)
		complain("the last %zu bytes that you typed may not have arrived",
			 foreground->undelivered_input);
	if (foreground->outcome == DETACHED)
		complain("detached; to come back: %s", way_back);
	*err = foreground->err;
	if (foreground->outcome == FAILED && foreground->may_be_running && !options->is_throwaway)
		fail(err, err->code, "%.280s; it may still be running; to come back: %s",
		     foreground->err.message, way_back);
	return foreground->status;
}

int foreground_run(struct endpoint *endpoint, const struct foreground_options *options,
		   struct error *err)
{
	static const struct attachment_events events = {.output = on_output,
							.repaint = on_repaint,
							.gap = on_gap,
							.exited = on_exited,
							.away = on_away,
							.ended = on_ended};
	bool drives_terminal = options->has_terminal && options->sends_input;
	if (drives_terminal && options->repaints)
		resize_first(endpoint, &options->address);
	if (drives_terminal && isatty(STDIN_FILENO) && terminal_make_raw(err) < 0)
		return -1;
	/* Running the same exec again, with its id and its input, carries on where it stopped. */
	char writer[ID_SIZE] = "exec";
	if (!options->started_by_us || isatty(STDIN_FILENO))
		id_random(writer, "cli-", 16);
	struct foreground foreground = {.endpoint = endpoint,
					.options = options,
					.may_be_running = true,
					.shows_terminal =
						options->has_terminal && isatty(STDOUT_FILENO)};
	if (foreground.shows_terminal)
		terminal_restore_at_death();
	foreground.attachment = attachment_open(
		endpoint, &options->address, options->repaints ? OFFSET_REPAINT : options->offset,
		options->sends_input ? writer : NULL, &events, &foreground);
	if (drives_terminal) {
		terminal_watch_size();
		send_size(&foreground);
	}
	follow(&foreground);
	int64_t offset = part(&foreground);
	if (foreground.outcome == EXITED)
		check_delivery(&foreground);
	bool was_raw = terminal_is_raw();
	terminal_restore();
	if (was_raw && foreground.outcome != EXITED)
		fputc('\n', stderr);
	return report(&foreground, offset, err);
}

bool foreground_wants_input(const struct arguments *arguments, bool has_terminal)
{
	bool asked = option_given(arguments, "interactive");
	if (option_given(arguments, "no-input")) {
		if (asked)
			usage_error(arguments, "give -i or -n, not both");
		return false;
	}
	struct stat input;
	return asked || has_terminal ||
	       (fstat(STDIN_FILENO, &input) == 0 &&
		(S_ISFIFO(input.st_mode) || S_ISREG(input.st_mode) || S_ISSOCK(input.st_mode)));
}
