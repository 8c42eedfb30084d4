#include "mcp/output/output.h"
#include "mcp/text/keys.h"
#include "mcp/tools/handlers.h"

#include <string.h>
#include <sys/param.h>

#define INPUT_TIMEOUT_MS 20000
#define APPLICATION_CURSOR_KEYS "\x1b[?1h"
/* Linux drops the rest of a line while a terminal is in canonical mode. */
#define TERMINAL_LINE_BYTES_MAX 4095

static size_t longest_line(const char *text)
{
	size_t longest = 0;
	for (size_t length; *text != '\0'; text += length + (text[length] != '\0')) {
		length = strcspn(text, "\r\n");
		longest = MAX(longest, length);
	}
	return longest;
}

static void input_sent(struct job *job)
{
	struct output *output = job->state;
	if (job->error == E_TIMEOUT)
		buf_append_text(
			&job->text,
			"The process is not reading its input. Do not send the text again: the "
			"rest of it waits for the process for ten minutes.\n");
	else if (json_get_bool(output->process, "tty") &&
		 longest_line(buf_text(&output->input)) > TERMINAL_LINE_BYTES_MAX)
		buf_printf(
			&job->text,
			"The input was sent, but a terminal drops what a line has over %d bytes, "
			"unless the program reads key by key. Use write_file, or stdin without "
			"tty.\n",
			TERMINAL_LINE_BYTES_MAX);
	else
		buf_append_text(&job->text, "The input was sent.\n");
	output_watch(job, OUTPUT_INTERACTIVE_WAIT_MS);
}

static void write_input(struct job *job)
{
	struct output *output = job->state;
	int64_t length = MIN(json_get_int(job->result, "length", 0), output_length(output));
	if (!output_take_offset(job, length, length))
		return;
	output->skips_unseen = !job_has_argument(job, "offset");
	json_t *args = json_pack("{s:b}", "close", json_get_bool(job->args, "close"));
	job_call(job, &(struct step){.operation = "writeInput",
				     .args = output_args(output, args),
				     .keyed = true,
				     .body = buf_text(&output->input),
				     .timeout_ms = INPUT_TIMEOUT_MS,
				     .then = input_sent});
}

static int compose(const struct job *job, enum keyboard keyboard, struct buf *out,
		   struct error *err)
{
	buf_append_text(out, json_get_text(job->args, "text", ""));
	return keys_append(out, json_get_text(job->args, "keys", ""), keyboard, err);
}

static void type_on(struct job *job, enum keyboard keyboard)
{
	struct output *output = job->state;
	struct error err;
	if (compose(job, keyboard, &output->input, &err) < 0)
		job_fail(job, "nothing was sent: %s.", err.message);
	else if (output->input.length == 0 && !json_get_bool(job->args, "close"))
		job_fail(job, "give text, keys or close. To only wait, use read_output or screen.");
	else /* A repeat shows the output since the first attempt's input. */
		job_remember(job, "input",
			     json_pack("{s:I}", "length", (json_int_t)output_length(output)),
			     write_input);
}

static void type_in_screens_mode(struct job *job)
{
	const char *repaint = json_get_text(job->result, "repaint", "");
	type_on(job, strstr(repaint, APPLICATION_CURSOR_KEYS) != NULL ? KEYBOARD_APPLICATION
								      : KEYBOARD_TERMINAL);
}

static bool has_cursor_keys(const struct job *job)
{
	auto_buf struct buf plain = {0};
	auto_buf struct buf other = {0};
	struct error err;
	return compose(job, KEYBOARD_TERMINAL, &plain, &err) == 0 &&
	       compose(job, KEYBOARD_APPLICATION, &other, &err) == 0 &&
	       strcmp(buf_text(&plain), buf_text(&other)) != 0;
}

static void send_to_found(struct job *job)
{
	struct output *output = job->state;
	output_set_process(output, job->result);
	output->view = job_has_argument(job, "offset") ? VIEW_LOG : VIEW_SCREEN_WHILE_RUNNING;
	if (!json_get_bool(output->process, "stdin"))
		job_fail(job, "this process was started without input. Start one with shell, and "
			      "set stdin or tty to true.");
	else if (!json_get_bool(output->process, "tty"))
		type_on(job, KEYBOARD_PIPE);
	else if (!has_cursor_keys(job))
		type_on(job, KEYBOARD_TERMINAL);
	else
		job_call(job, &(struct step){.operation = "getScreen",
					     .args = output_args(
						     output, json_pack("{s:b}", "repaint", true)),
					     .then = type_in_screens_mode});
}

void tool_send_input(struct job *job)
{
	output_find_process(job, send_to_found);
}
