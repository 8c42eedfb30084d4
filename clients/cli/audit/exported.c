#include "clients/cli/audit/exported.h"

#include "base/trail/chain.h"

#include <stdio.h>
#include <string.h>

#define PAYLOAD_MARK ",\"payload\":"
#define EVENT_MEMBERS 13

/* Null counts as empty. */
static bool take_text(const json_t *object, const char *name, const char **text)
{
	const json_t *member = json_object_get(object, name);
	*text = json_is_string(member) ? json_string_value(member) : "";
	return json_is_null(member) ||
	       (json_is_string(member) && strlen(*text) == json_string_length(member));
}

/* The digest is of the payload's very text, which ends the line's object. */
static bool take_event(const json_t *object, const char *line, struct chain_event *event)
{
	const char *mark = strstr(line, PAYLOAD_MARK);
	if (json_object_size(object) != EVENT_MEMBERS || mark == NULL)
		return false;
	*event = (struct chain_event){.seq = json_get_int(object, "seq", 0)};
	if (!json_is_null(json_object_get(object, "payload"))) {
		event->payload = mark + strlen(PAYLOAD_MARK);
		event->payload_length = (size_t)(strrchr(line, '}') - event->payload);
	}
	return take_text(object, "time", &event->time) &&
	       take_text(object, "tenant", &event->tenant) &&
	       take_text(object, "type", &event->type) &&
	       take_text(object, "sandbox", &event->sandbox) &&
	       take_text(object, "sandbox_uid", &event->sandbox_uid) &&
	       take_text(object, "role", &event->role) &&
	       take_text(object, "token", &event->token) &&
	       take_text(object, "digest", &event->digest) &&
	       take_text(object, "prev", &event->prev) && take_text(object, "hash", &event->hash) &&
	       take_text(object, "salt", &event->salt);
}

static int check_lines(FILE *file, struct chain_check *check, struct error *fault)
{
	auto_free char *line = NULL;
	size_t capacity = 0;
	size_t number = 0;
	for (ssize_t length; (length = getline(&line, &capacity, file)) > 0;) {
		auto_json json_t *object =
			json_parse(line, (size_t)length, JSON_DEPTH_DEFAULT, fault);
		struct chain_event event;
		number++;
		if (!take_event(object, line, &event))
			return fail(fault, E_INVALID,
				    "line %zu is not an event as `sandbar audit export` prints it",
				    number);
		if (chain_check_event(check, &event, fault) < 0)
			return -1;
	}
	return number == 0 ? fail(fault, E_INVALID, "the file has no events")
			   : chain_check_end(check, fault);
}

json_t *exported_verify(const char *path, const char *head, struct error *err)
{
	FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "r");
	if (file == NULL) {
		fail_errno(err, "cannot open %s", path);
		return NULL;
	}
	struct chain_check check = {.wanted_head = head};
	struct error fault;
	bool ok = check_lines(file, &check, &fault) == 0;
	json_t *verdict = NULL;
	if (ferror(file))
		fail_errno(err, "cannot read %s", path);
	else
		verdict = json_pack(
			"{s:b, s:I, s:I, s:s?, s:I, s:o?}", "ok", ok, "first_seq",
			(json_int_t)check.first_seq, "last_seq", (json_int_t)check.last_seq, "head",
			ok ? check.last_hash : NULL, "erased", (json_int_t)check.erased, "fault",
			ok ? NULL
			   : json_pack("{s:s, s:o?}", "message", fault.message, "seq",
				       check.fault_seq != 0 ? json_integer(check.fault_seq)
							    : NULL));
	chain_check_reset(&check);
	fclose(file);
	return verdict;
}
