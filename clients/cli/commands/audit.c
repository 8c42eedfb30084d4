/* Reading goes by pages, even to follow, so that a broken connection loses and repeats nothing. */
#include "base/url.h"
#include "base/utf8.h"
#include "clients/cli/api.h"
#include "clients/cli/audit/exported.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define FOLLOW_WAIT_MS 20000
#define SEARCH_SILENCE_MS 60000
#define VERIFY_SILENCE_MS 3600000
#define SHOWN_PAYLOAD_BYTES 400

static void print_exactly(const json_t *event)
{
	auto_buf struct buf line = {0};
	auto_buf struct buf safe = {0};
	json_append(&line, event);
	if (isatty(STDOUT_FILENO))
		display_escape(&safe, buf_text(&line), line.length);
	puts(buf_text(safe.length > 0 ? &safe : &line));
}

static void print_briefly(const json_t *event)
{
	const json_t *payload = json_object_get(event, "payload");
	auto_buf struct buf text = {0};
	if (json_is_object(payload))
		json_append(&text, payload);
	else
		buf_append_text(&text, "(purged)");
	if (text.length > SHOWN_PAYLOAD_BYTES) {
		text.length =
			SHOWN_PAYLOAD_BYTES - utf8_unfinished_tail(text.data, SHOWN_PAYLOAD_BYTES);
		buf_append_text(&text, "...");
	}
	const char *token = json_get_text(event, "token", NULL);
	display_line("%lld  %s  %s%s%s  %s  %s  %s", (long long)json_get_int(event, "seq", 0),
		     json_get_text(event, "time", ""), json_get_text(event, "role", "-"),
		     token != NULL ? ":" : "", token != NULL ? token : "",
		     json_get_text(event, "sandbox", "-"), json_get_text(event, "type", ""),
		     buf_text(&text));
}

static const char *host_query(const struct arguments *arguments)
{
	return option_given(arguments, "host") ? "host=true" : "host=false";
}

static void append_filters(struct buf *path, const struct arguments *arguments)
{
	static const char *const filters[] = {"sandbox", "type", "since"};
	for (size_t i = 0; i < COUNT(filters); i++) {
		if (!option_given(arguments, filters[i]))
			continue;
		buf_printf(path, "&%s=", filters[i]);
		url_encode(path, option_text(arguments, filters[i]));
	}
}

static int print_events(const struct arguments *arguments, struct endpoint *endpoint,
			void (*print)(const json_t *event), struct error *err)
{
	bool follows = option_given(arguments, "follow");
	long long after = MAX(option_integer(arguments, "after", 0), 0);
	for (;;) {
		auto_buf struct buf path = {0};
		buf_printf(&path, "/v1/events?%s&limit=1000&cursor=%lld&wait_ms=%d",
			   host_query(arguments), after, follows ? FOLLOW_WAIT_MS : 0);
		append_filters(&path, arguments);
		struct api_request request = {
			.method = "GET", .path = buf_text(&path), .silence_ms = SEARCH_SILENCE_MS};
		auto_json json_t *page = api_call(endpoint, &request, err);
		if (page == NULL)
			return -1;
		size_t index;
		json_t *event;
		json_array_foreach (json_object_get(page, "items"), index, event) {
			print(event);
			after = json_get_int(event, "seq", after);
		}
		if (fflush(stdout) != 0)
			return fail_errno(err, "cannot write the events");
		if (!follows && json_get_text(page, "next_cursor", NULL) == NULL)
			return EXIT_SUCCESS;
	}
}

static int print_head(const struct arguments *arguments, struct endpoint *endpoint,
		      struct error *err)
{
	auto_free char *path = mem_printf("/v1/events/head?%s", host_query(arguments));
	struct api_request request = {.method = "GET", .path = path};
	auto_json json_t *head = api_call(endpoint, &request, err);
	if (head == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(head);
	else
		display_line("%s", json_get_text(head, "hash", ""));
	return EXIT_SUCCESS;
}

static json_t *fetch_verdict(const struct arguments *arguments, struct endpoint *endpoint,
			     struct error *err)
{
	const char *head = option_text(arguments, "head");
	if (head != NULL && (strlen(head) != 64 || strspn(head, "0123456789abcdef") != 64))
		usage_error(arguments, "--head takes a hash that `sandbar audit head` printed");
	if (arguments->operand_count > 1)
		return exported_verify(arguments->operands[1], head, err);
	auto_free char *path = mem_printf("/v1/events/verify?%s%s%s", host_query(arguments),
					  head != NULL ? "&head=" : "", head != NULL ? head : "");
	struct api_request request = {
		.method = "GET", .path = path, .silence_ms = VERIFY_SILENCE_MS};
	return api_call(endpoint, &request, err);
}

static void print_intact(const json_t *verdict)
{
	long long last = json_get_int(verdict, "last_seq", 0);
	long long erased = json_get_int(verdict, "erased", 0);
	if (last == 0) {
		display_line("the trail has no events");
		return;
	}
	auto_buf struct buf text = {0};
	buf_printf(&text, "events %lld to %lld", (long long)json_get_int(verdict, "first_seq", 0),
		   last);
	if (erased > 0)
		buf_printf(&text, " (%lld purged)", erased);
	if (json_object_get(verdict, "logs") != NULL)
		buf_printf(&text, " and the output of %lld processes",
			   (long long)json_get_int(verdict, "logs", 0));
	display_line("intact: %s; the head is %s", buf_text(&text),
		     json_get_text(verdict, "head", ""));
}

static int verify(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	auto_json json_t *verdict = fetch_verdict(arguments, endpoint, err);
	if (verdict == NULL)
		return -1;
	bool ok = json_get_bool(verdict, "ok");
	if (option_given(arguments, "json"))
		display_json(verdict);
	else if (ok)
		print_intact(verdict);
	else
		complain("verification failed: %s",
			 json_get_text(json_object_get(verdict, "fault"), "message", ""));
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int audit(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *verb = arguments->operand_count > 0 ? arguments->operands[0] : "ls";
	bool exports = strcmp(verb, "export") == 0;
	bool lists = exports || strcmp(verb, "ls") == 0;
	bool verifies = strcmp(verb, "verify") == 0;
	if (!verifies && (arguments->operand_count > 1 || !(lists || strcmp(verb, "head") == 0)))
		usage_error(arguments, "give ls, export, head, or verify with or without a file");
	for (size_t i = 0; i < arguments->option_count; i++) {
		const char *name = arguments->options[i].name;
		if (strcmp(name, "json") != 0 && strcmp(name, "host") != 0 &&
		    !(strcmp(name, "head") == 0 ? verifies : lists))
			usage_error(arguments, "--%s does not go with %s", name, verb);
	}
	if (!lists)
		return (verifies ? verify : print_head)(arguments, endpoint, err);
	if (exports)
		return print_events(arguments, endpoint, print_exactly, err);
	return print_events(arguments, endpoint,
			    option_given(arguments, "json") ? display_json_line : print_briefly,
			    err);
}

const struct command audit_command = {
	.name = "audit",
	.synopsis = "[ls | export | head | verify [FILE]] [OPTION...]",
	.summary = "Read, export or verify the audit trail",
	.options = {{"follow", 'f', NULL, "go on with new events"},
		    {"sandbox", 's', "SANDBOX", "only events about a sandbox with this id or uid"},
		    {"type", 0, "TYPE", "only events such as writeFile, process.exited or process"},
		    {"since", 0, "TIME", "only events from this date or RFC 3339 time on"},
		    {"after", 0, "SEQ", "only events after the one with this number"},
		    {"host", 0, NULL, "the operator's trail: templates, tenants, mounts, logins"},
		    {"head", 0, "HASH", "for verify: an earlier head, which the trail must have"},
		    JSON_OPTION},
	.examples = {{"follow one sandbox", "sandbar audit -f --sandbox work"},
		     {"keep a copy", "sandbar audit export >trail.jsonl"},
		     {"check that copy, with no server", "sandbar audit verify trail.jsonl"}},
	.operands_max = 2,
	.run = audit,
};
