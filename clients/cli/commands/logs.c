/* The whole log comes through an attachment, which keeps the streams apart. One stream, whose
 * offsets are its own, comes through a stream reader. */
#include "clients/cli/attachment.h"
#include "clients/cli/command.h"
#include "clients/cli/console.h"
#include "clients/cli/result.h"
#include "clients/cli/stream_reader.h"
#include "clients/cli/wait.h"

#include <string.h>
#include <sys/param.h>

struct logs {
	struct process_address address;
	int64_t offset;
	bool follows;
	uint64_t end; /* where to stop */
	bool over;
	bool cut_short;
	struct error err;
};

static void on_ended(void *context, const struct error *err)
{
	struct logs *logs = context;
	if (err != NULL && !logs->over)
		logs->err = *err;
	logs->over = true;
	wait_wake();
}

static void on_output(void *context, int fd, uint64_t offset, const uint8_t *data, size_t length)
{
	struct logs *logs = context;
	if (offset < logs->end)
		console_write(fd, data, MIN(length, logs->end - offset));
	if (offset + length >= logs->end)
		on_ended(logs, NULL);
}

static void on_gap(void *context, uint64_t from, uint64_t to)
{
	struct logs *logs = context;
	if (from < logs->end)
		console_report_gap(from, to);
	if (to >= logs->end)
		on_ended(logs, NULL);
}

static void on_exited(void *context, const json_t *process)
{
	struct logs *logs = context;
	logs->cut_short |= json_get_bool(process, "output_cut_short");
	if (logs->follows && json_get_int(process, "exit_code", -1) < 0)
		console_notice("the process was lost (%s)",
			       json_get_text(process, "reason", "unknown"));
}

static bool goes_on(struct logs *logs)
{
	return !logs->over && console_failure(&logs->err) == 0;
}

static void copy_log(struct logs *logs, struct endpoint *endpoint)
{
	static const struct attachment_events events = {
		.output = on_output, .gap = on_gap, .exited = on_exited, .ended = on_ended};
	struct attachment *attachment =
		attachment_open(endpoint, &logs->address, logs->offset, NULL, &events, logs);
	while (goes_on(logs)) {
		attachment_set_reading(attachment, !console_is_full());
		wait_for_wake();
	}
	attachment_close(attachment);
}

static void copy_stream(struct logs *logs, struct endpoint *endpoint, const char *stream)
{
	static const struct stream_reader_events events = {
		.output = on_output, .gap = on_gap, .ended = on_ended};
	struct stream_reader *reader = stream_reader_open(endpoint, &logs->address, stream,
							  (uint64_t)logs->offset, &events, logs);
	while (goes_on(logs)) {
		stream_reader_set_reading(reader, !console_is_full());
		wait_for_wake();
	}
	stream_reader_close(reader);
}

static int show_logs(const struct arguments *arguments, struct endpoint *endpoint,
		     struct error *err)
{
	const char *sandbox = argument_id(arguments, arguments->operands[0]);
	const char *id = argument_id(arguments, arguments->operands[1]);
	const char *stream = option_text(arguments, "stream");
	if (stream != NULL && strcmp(stream, "stdout") != 0 && strcmp(stream, "stderr") != 0)
		usage_error(arguments, "--stream takes stdout or stderr");
	bool as_json = option_given(arguments, "json");
	if (as_json && arguments->option_count > 1)
		usage_error(arguments,
			    "--json goes alone; `sandbar attach --json` waits for the exit");
	struct logs logs = {.offset = option_integer(arguments, "offset", 0),
			    .follows = option_given(arguments, "follow")};
	auto_json json_t *process = address_find_process(&logs.address, endpoint, sandbox, id, err);
	if (process == NULL)
		return -1;
	if (as_json)
		return result_display(endpoint, &logs.address, err);
	auto_free char *member = mem_printf("%s_bytes", stream == NULL ? "output" : stream);
	int64_t length = json_get_int(process, member, 0);
	if (logs.offset < 0)
		logs.offset = MAX(0, length + logs.offset);
	if (logs.offset > length && !json_get_bool(process, "output_open"))
		return fail(err, E_OUT_OF_RANGE, "--offset is past the end, which is at %lld",
			    (long long)length);
	logs.end = logs.follows ? UINT64_MAX : (uint64_t)length;
	logs.cut_short = json_get_bool(process, "output_cut_short");

	bool has_bytes = logs.follows || logs.offset < length;
	if (has_bytes && stream == NULL)
		copy_log(&logs, endpoint);
	else if (has_bytes)
		copy_stream(&logs, endpoint, stream);
	if (logs.cut_short)
		console_notice("the sandbox ended early, so the end of the output may be missing");
	while (!console_is_idle())
		wait_for_wake();
	*err = logs.err;
	return logs.err.code != E_NONE ? -1 : console_failure(err);
}

const struct command logs_command = {
	.name = "logs",
	.synopsis = "[OPTION...] SANDBOX PROCESS",
	.summary = "Print a process's output",
	.options = {{"follow", 'f', NULL, "go on until nothing can write any more"},
		    {"offset", 0, "N", "start at this byte; negative counts from the end"},
		    {"stream", 0, "stdout|stderr", "only that stream, printed on standard output"},
		    RESULT_OPTION},
	.examples = {{"follow the process \"web\"", "sandbar logs -f work web"},
		     {"the last 2,000 bytes of its errors",
		      "sandbar logs work web --stream stderr --offset -2000"}},
	.operands_min = 2,
	.operands_max = 2,
	.run = show_logs,
};
