#include "guest/processes/stdio.h"

#include "base/fd.h"
#include "guest/processes/signaller.h"

#include <fcntl.h>
#include <unistd.h>

enum {
	READ_END,
	WRITE_END
};

void stdio_init(struct stdio *stdio, uint32_t channel, void (*stream_ended)(struct output *))
{
	input_init(&stdio->input);
	output_init(&stdio->output, channel, stream_ended);
	stdio->terminal = (struct terminal){.master = -1, .slave = -1, .signaller = -1};
}

void stdio_free(struct stdio *stdio)
{
	input_free(&stdio->input);
	output_free(&stdio->output);
	terminal_close(&stdio->terminal);
}

static int duplicate(int fd, struct error *err)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return copy < 0 ? fail_errno(err, "cannot copy a descriptor") : copy;
}

/* Returns our end, which alone does not block. */
static int open_pipe(int our_end, int *far_end, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot make a pipe");
	*far_end = ends[our_end == READ_END ? WRITE_END : READ_END];
	auto_fd int ours = ends[our_end];
	if (fd_set_nonblocking(ours) < 0)
		return fail_errno(err, "cannot set up a pipe");
	return fd_take(&ours);
}

static int attach_output(struct stdio *stdio, enum link_event_kind kind, int fd)
{
	output_attach(&stdio->output, kind, fd);
	return fd < 0 ? -1 : 0;
}

static int attach_input(struct stdio *stdio, const json_t *first, int fd)
{
	if (fd < 0)
		return -1;
	input_open(&stdio->input, fd, stdio->terminal.master >= 0 ? &stdio->terminal : NULL,
		   json_string_value(first), json_string_length(first));
	return 0;
}

static int open_terminal(struct stdio *stdio, const json_t *request, int far_ends[STDIO_ENDS],
			 struct error *err)
{
	struct terminal *terminal = &stdio->terminal;
	if (terminal_open(terminal, json_object_get(request, "tty"), err) < 0 ||
	    terminal_open_signaller(terminal, &far_ends[STDIO_SIGNALLER], err) < 0)
		return -1;
	for (int i = 0; i < 3; i++) {
		far_ends[i] = duplicate(terminal->slave, err);
		if (far_ends[i] < 0)
			return -1;
	}
	if (attach_output(stdio, EVENT_STDOUT, duplicate(terminal->master, err)) < 0)
		return -1;
	return attach_input(stdio, json_object_get(request, "input"),
			    duplicate(terminal->master, err));
}

static int open_pipes(struct stdio *stdio, const json_t *request, int far_ends[STDIO_ENDS],
		      struct error *err)
{
	const json_t *first = json_object_get(request, "input");
	bool stays_open = json_get_bool(request, "stdin");
	if ((stays_open || json_is_string(first)) &&
	    attach_input(stdio, first, open_pipe(WRITE_END, &far_ends[0], err)) < 0)
		return -1;
	if (!stays_open)
		input_close(&stdio->input, INPUT_NOT_REQUESTED);
	if (attach_output(stdio, EVENT_STDOUT, open_pipe(READ_END, &far_ends[1], err)) < 0)
		return -1;
	if (!stdio->is_merged)
		return attach_output(stdio, EVENT_STDERR, open_pipe(READ_END, &far_ends[2], err));
	far_ends[2] = duplicate(far_ends[1], err);
	return far_ends[2] < 0 ? -1 : 0;
}

int stdio_open(struct stdio *stdio, const json_t *request, int far_ends[STDIO_ENDS],
	       struct error *err)
{
	bool wants_terminal = json_is_object(json_object_get(request, "tty"));
	stdio->is_merged = wants_terminal || json_get_bool(request, "merge_stderr");
	return wants_terminal ? open_terminal(stdio, request, far_ends, err)
			      : open_pipes(stdio, request, far_ends, err);
}

void stdio_explain_failure(struct stdio *stdio, const char *message)
{
	auto_buf struct buf line = {0};
	buf_printf(&line, "sandbar: %s%s", message, stdio->terminal.master >= 0 ? "\r\n" : "\n");
	spool_append(&stdio->output.events, stdio->is_merged ? EVENT_STDOUT : EVENT_STDERR,
		     line.data, line.length);
	output_close(&stdio->output);
}

void stdio_leader_exited(struct stdio *stdio)
{
	input_close(&stdio->input, "the process has exited");
	fd_close(&stdio->terminal.signaller);
	fd_close(&stdio->terminal.slave);
	output_drain(&stdio->output);
}

/* A terminal that sends no signals does not report its end either. */
void stdio_all_exited(struct stdio *stdio)
{
	if (stdio->terminal.master < 0 || !signaller_is_needed())
		return;
	output_drain(&stdio->output);
	output_close(&stdio->output);
}
